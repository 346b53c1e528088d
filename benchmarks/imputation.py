"""Imputation beside a loop over statsmodels, and beside R's mice."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from io import StringIO
from unittest.mock import patch

import numpy as np
import pandas as pd
import statsmodels.api as sm
from statsmodels.imputation.mice import MICEData
from timing import Comparison, best_time, r_time

import fourfold as ff

ROWS, BOOTSTRAPS, IMPUTATIONS = 500, 200, 2


def trial(outcome: str, rows: int = ROWS) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    arm, x = np.arange(rows) % 2, rng.standard_normal(rows)
    y = 0.3 * arm + 0.5 * x + rng.standard_normal(rows)
    y = np.where(rng.random(rows) < 0.5, np.nan, y > 0 if outcome == "binary" else y)
    if outcome == "chained":
        x = np.where(rng.random(rows) < 0.2, np.nan, x)
    return pd.DataFrame({"arm": arm, "x": x, "y": y})


def statsmodels_loop(frame: pd.DataFrame) -> list[float]:
    """One sweep for each imputation, and an analysis that parses no formula."""
    rng, estimates = np.random.default_rng(1), []
    for _ in range(BOOTSTRAPS):
        data = MICEData(frame.sample(frac=1, replace=True, random_state=rng, ignore_index=True))
        for _ in range(IMPUTATIONS):
            data.update_all(1)
            design = sm.add_constant(data.data[["arm", "x"]].to_numpy())
            estimates.append(sm.OLS(data.data["y"].to_numpy(), design).fit().params[1])
    return estimates


def mice_time(frame: pd.DataFrame, outcome: str, sweeps: int) -> float | None:
    binary = outcome == "binary"
    fit = (
        "glm(y ~ arm + x, binomial, complete(imp, m))"
        if binary
        else "lm(y ~ arm + x, complete(imp, m))"
    )
    return r_time(
        "suppressMessages(library(mice))" + ("; d$y <- factor(d$y)" if binary else ""),
        f"""for (b in 1:{BOOTSTRAPS}) {{
            imp <- mice(d[sample(nrow(d), replace = TRUE), ], m = {IMPUTATIONS}, maxit = {sweeps},
                method = "{"logreg" if binary else "norm"}", printFlag = FALSE)
            for (m in 1:{IMPUTATIONS}) coef({fit})[2]
        }}""",
        repeats=1,
        data=frame,
    )


def numeric_table(columns: int, *, skewed: bool = False, rows: int = 1000) -> pd.DataFrame:
    """Correlations of 1/2, and a fifth of each column missing. The first column is the outcome."""
    rng = np.random.default_rng(1)
    values = rng.standard_normal((rows, columns)) + rng.standard_normal((rows, 1))
    if skewed:
        values[:, 1:] = np.exp(values[:, 1:] / 2)
    values[rng.random(values.shape) < 0.2] = np.nan
    return pd.DataFrame(values).add_prefix("v")


def one_imputation(frame: pd.DataFrame, formula: str, **options: object) -> tuple[float, str]:
    """A whole default run on one thread, pilot included, over its imputations; and its sweeps."""
    run = partial(ff.bootstrap_mi, frame, formula, bootstraps=400, rng=1, **options)
    with patch.dict(os.environ, OMP_NUM_THREADS="1"):
        result, seconds = run(), best_time(run)
    sweeps = f"our default's {result.diagnostics.sweeps} sweeps from settled chains"
    return seconds / (2 * result.bootstraps + result.imputations), sweeps


def one_by_mice(frame: pd.DataFrame, fit: str, setup: str = "") -> float | None:
    seconds = r_time(
        f"suppressMessages({{library(mice); library(survival)}}); {setup}",
        f"imp <- mice(d, m = 3, maxit = 10, printFlag = FALSE); with(imp, {fit})",
        repeats=2,
        data=frame,
    )
    return seconds and seconds / 3


def pbc() -> pd.DataFrame | None:
    """From R's survival package."""
    if shutil.which("Rscript") is None:
        return None
    program = "write.csv(transform(survival::pbc, died = 1 * (status == 2)), row.names = FALSE)"
    return pd.read_csv(StringIO(subprocess.check_output(["Rscript", "-e", program], text=True)))


def beside_mice() -> Iterator[Comparison]:
    peer = "mice's defaults, 10 sweeps"
    for columns, skewed in ((10, False), (25, False), (10, True)):
        frame = numeric_table(columns, skewed=skewed)
        formula = "v0 ~ " + " + ".join(frame.columns[1:])
        shape = "skewed" if skewed else "normal"
        ours, sweeps = one_imputation(frame, formula, term="v1")
        work = f"One imputation and fit, 1,000 rows, {columns} {shape} columns; {sweeps}"
        yield Comparison(work, ours, peer, one_by_mice(frame, f"lm({formula})"), 100)
    if (patients := pbc()) is not None:
        terms = "age + edema + log(bili) + albumin + log(copper) + log(protime) + stage"
        formula, auxiliary = f"Surv(time, died) ~ {terms}", ["sex", "chol", "platelet", "ascites"]
        frame = patients[ff.parse_formula(formula).columns + auxiliary]
        setup = """d$hazard <- nelsonaalen(d, time, died); d$stage <- ordered(d$stage)
            d$sex <- factor(d$sex); d$ascites <- factor(d$ascites)"""
        theirs = one_by_mice(
            frame, f"coxph({formula.replace('stage', 'as.numeric(stage)')})", setup
        )
        ours, sweeps = one_imputation(frame, formula, term="age", auxiliary=auxiliary)
        yield Comparison(f"One imputation and Cox fit, pbc; {sweeps}", ours, peer, theirs, 50)


def comparisons() -> Iterator[Comparison]:
    yield from beside_mice()
    for outcome, sweeps, target in (("normal", 1, 50), ("binary", 1, 2), ("chained", 5, 2)):
        frame = trial(outcome)
        options = {"method": "von-hippel", "bootstraps": BOOTSTRAPS, "imputations": IMPUTATIONS}
        ours = best_time(partial(ff.bootstrap_mi, frame, "y ~ arm + x", term="arm", **options))
        work = f"Von Hippel, {outcome} imputation, n = {ROWS}, B = {BOOTSTRAPS}, M = {IMPUTATIONS}"
        if outcome == "normal":
            peer = best_time(partial(statsmodels_loop, frame))
            yield Comparison(work, ours, "a loop over statsmodels' MICEData", peer, 200)
        yield Comparison(
            work, ours, "a loop over R's mice", mice_time(frame, outcome, sweeps), target
        )
