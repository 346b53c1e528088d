from typing import Any

import numpy as np
import pandas as pd

from fourfold.analyses.imputation.layout import CLUSTER, REFERENCE, stratum_columns
from fourfold.analyses.imputation.settings import Settings, Shift
from fourfold.analyses.products import Results
from fourfold.bounds.tables.missing import Missing
from fourfold.core.errors import StudyError
from fourfold.core.streams import root_entropy
from fourfold.imputation.inference.bootstrap_mi import estimate
from fourfold.imputation.inference.tabular import TableModel
from fourfold.imputation.methods import Draws, default_imputations
from fourfold.inputs.spelling import keys_of, listing, quoted
from fourfold.regression.formula import parse_formula


def analyse(settings: Settings, table: pd.DataFrame, rng: np.random.Generator) -> Results:
    frame = table.mask(table.eq(""))
    formula = parse_formula(settings.formula)
    options = _options(settings, frame, formula.columns)
    model = TableModel(frame, settings.formula, **options)
    seed = root_entropy(
        rng
    )  # one for all assumptions, so that they differ by no noise of their own
    rows = _rows(settings, model, seed, "MAR")
    for shift in settings.shifts if frame.isna().any(axis=None) else ():
        shifted = TableModel(frame, settings.formula, **options, **_shift(shift, settings, frame))
        rows += _rows(settings, shifted, seed, shift.name)
    estimates = pd.DataFrame(rows)

    variables = model.table.variables
    missing = {name: int(variable.missing.sum()) for name, variable in variables.items()}
    models = pd.DataFrame(
        {
            "use": ["analysis", "imputation"],
            "model": [str(formula), str(model.imputer)],
            "family": [model.analysis.family, ""],
            "term": [model.analysis.term, ""],
            "against": [model.analysis.against, ""],
        }
    )
    headlines = ["estimate", "standard_error", "low", "high", "pvalue"]
    if model.analysis.family == "logistic":
        ratios = ["odds_ratio", "odds_ratio_low", "odds_ratio_high"]
        with np.errstate(over="ignore"):
            estimates[ratios] = np.exp(estimates[["estimate", "low", "high"]])
        headlines += ratios
    summary: dict[str, Any] = {
        "records": len(frame),
        "incomplete_records": len(model.table.incomplete_rows),
        **{name: estimates[name].iloc[0] for name in headlines},
    }
    if model.analysis.family in ("proportion", "logistic"):
        outcome = frame[formula.outcome.column]
        summary["rarer_outcomes"] = int(outcome.value_counts().min())
    if model.analysis.family == "proportion":
        counts = [int(cell.sum()) for cell in (outcome == 1, outcome == 0, outcome.isna())]
        summary["bounds"] = Missing(*counts).bounds()
    gaps = pd.DataFrame({"column": list(missing), "missing": list(missing.values())})
    return Results({"estimates": estimates, "models": models, "missing": gaps}, summary)


def _options(settings: Settings, frame: pd.DataFrame, analysed: list[str]) -> dict[str, Any]:
    term, reference = settings.term, {}
    if settings.arm:
        arm = settings.arm.column
        if arm in analysed:
            reference = {arm: frame.loc[frame[REFERENCE], arm].iloc[0]}
            term = term or arm
    return {
        "term": term,
        "family": settings.family,
        "reference": reference,
        "imputation": settings.imputation,
        "auxiliary": settings.auxiliary,
        "sweeps": settings.sweeps,
        "strata": list(stratum_columns(settings)),
        "cluster": CLUSTER if settings.cluster else None,
    }


def _shift(shift: Shift, settings: Settings, frame: pd.DataFrame) -> dict[str, Any]:
    size: Any = shift.size
    if isinstance(size, dict):
        assert settings.arm
        arms = frame[settings.arm.column]
        labels = sorted(arms.unique())
        known = dict(zip(keys_of(labels), labels, strict=True))
        by_arm = dict.fromkeys(labels, float(shift.key == "imor"))
        for key, (name, value) in zip(keys_of(list(size)), size.items(), strict=True):
            if key not in known:
                raise StudyError(
                    f"shifts: there is no arm {quoted(name)}, only {listing(map(quoted, labels))}."
                )
            by_arm[known[key]] = value
        size = arms.map(by_arm).to_numpy(float)
    return {shift.key: {shift.column: size} if shift.column else size}


def _rows(
    settings: Settings, model: TableModel, seed: int, assumption: str
) -> list[dict[str, Any]]:
    counts = {
        name: settings.imputations or default_imputations(name) for name in settings.inference
    }
    draws = Draws(model, bootstraps=settings.bootstraps, imputations=max(counts.values()), rng=seed)
    rows = []
    for method, m in counts.items():
        result = estimate(model, draws, method, level=settings.level, imputations=m)
        ((low_error, high_error),) = draws.limit_errors(method, level=settings.level, imputations=m)
        rows.append(
            {
                "assumption": assumption,
                "method": method,
                "estimate": result.estimate,
                "standard_error": result.standard_error,
                **result.interval._asdict(),
                "pvalue": result.pvalue,
                "df": np.nan if result.df is None else result.df,
                "estimate_monte_carlo_error": result.monte_carlo_error,
                "low_monte_carlo_error": low_error,
                "high_monte_carlo_error": high_error,
                "bootstraps": result.bootstraps,
                "imputations": result.imputations,
                "failed": result.failed,
            }
        )
    return rows
