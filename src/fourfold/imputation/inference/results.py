"""What `bootstrap_mi` returns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fourfold.core.arguments import one_of
from fourfold.core.errors import ArgumentError
from fourfold.core.results import Interval, Result
from fourfold.imputation.diagnostics import Diagnostics
from fourfold.imputation.inference.analysis import FormulaAnalysis
from fourfold.imputation.inference.pooling import Pooled, t_quantile
from fourfold.imputation.inference.run import Run
from fourfold.imputation.inference.weighted_bootstrap import NAME
from fourfold.imputation.methods import METHODS

ALL_METHODS = (NAME, *METHODS)
_RATIOS = ["ratio", "ratio_low", "ratio_high"]
_SHOWN = ["estimate", "standard_error", "interval_low", "interval_high", "pvalue"]
_OF_ONE = ("estimate", "standard_error", "interval", "pvalue", "confidence_interval")


@dataclass(frozen=True, kw_only=True)
class ImputedRegression(Result):
    """Every coefficient of an analysis after imputation, with the models that gave them.

    Attributes
    ----------
    missing : int
        The number of values imputed.
    ratio : str or None
        What the exponential of a coefficient is, such as "hazard ratio".
    notes : tuple of str
        What went wrong, if anything: chains that did not settle, or resamples left out.
    """

    method: str
    level: float
    family: str | None
    analysis: str
    imputation: str
    assumption: str
    rows: int
    missing: int
    ratio: str | None = field(repr=False)
    notes: tuple[str, ...] = field(repr=False)
    _run: Run = field(repr=False, compare=False)
    _pooled: list[Pooled | None] = field(repr=False, compare=False)

    def __getattr__(self, name: str) -> Any:
        hint = ". It holds several coefficients: use result[term], or pass term"
        problem = f"{type(self).__name__} has no {name!r}"
        raise AttributeError(f"{problem}{hint}." if name in _OF_ONE else f"{problem}.")

    def __getitem__(self, term: str) -> "ImputedEstimate":
        """One coefficient, named as by `term`."""
        return _estimate(self, self._formula.design.position(term))

    @property
    def diagnostics(self) -> Diagnostics:
        """Patterns of missingness, imputed against observed values, and the chains' traces."""
        return self._run.diagnostics

    def by_method(self, method: str) -> Any:
        """The same analysis by another method, which shares the fits that it can.

        Parameters
        ----------
        method : str
            As in `bootstrap_mi`.
        """
        return result_of(self._run, method)

    def coefficients(self) -> pd.DataFrame:
        """A row for each coefficient, with the fit to the complete cases beside it.

        `missing_information` is the share of the variance that the missing values cause. Where
        coefficients are logarithms, the columns that end in `ratio`, `ratio_low` and `ratio_high`
        hold their exponentials.
        """
        return self._coefficients.copy()

    def joint_tests(self) -> pd.DataFrame:
        """For each term of several coefficients, such as a factor, Wald's test that all are 0."""
        rows = [
            (term, len(chosen), *self._run.joint_test(self.method, chosen))
            for term, chosen in self._formula.design.terms().items()
            if len(chosen) > 1
        ]
        return pd.DataFrame(rows, columns=["term", "coefficients", "statistic", "df", "pvalue"])

    def to_frame(self) -> pd.DataFrame:
        """The same as `coefficients`."""
        return self.coefficients()

    def plot(self, ax: Any = None) -> Any:
        """A forest plot of the coefficients, beside those from the complete cases.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            By default a new figure's. It is returned.
        """
        from fourfold.plots.imputation import coefficient_forest
        from fourfold.plots.style import axes_or_new

        ax = axes_or_new(ax)
        coefficient_forest(ax, self.coefficients(), self.ratio)
        ax.legend()
        return ax

    def _table(self) -> pd.DataFrame | None:
        columns = ["term", *_SHOWN, "missing_information", "complete_case_estimate"]
        return self._coefficients[columns]

    def _rows(self) -> list[tuple[str, str]]:
        return [*super()._rows(), *(("note", note) for note in self.notes)]

    @property
    def _formula(self) -> FormulaAnalysis:
        if not isinstance(analysis := self._run.model.analysis, FormulaAnalysis):
            raise ArgumentError("Only an analysis by formula has coefficients.")
        return analysis

    @cached_property
    def _coefficients(self) -> pd.DataFrame:
        design, unknown = self._formula.design, (np.nan,) * 6
        numbers = [
            (p.estimate, p.standard_error, *p.interval, p.pvalue, p.df) if p else unknown
            for p in self._pooled
        ]
        table = pd.DataFrame(numbers, columns=[*_SHOWN, "df"], dtype=float)
        table.insert(0, "term", design.names)
        information = self._run.missing_information(self.method)
        table["missing_information"] = np.where(table["estimate"].isna(), np.nan, information)
        ((estimates,), (variances,), df), count = self._formula.complete_cases()
        errors = np.where(np.isnan(estimates), np.nan, np.sqrt(variances))
        margin = t_quantile(float(df), self.level) * errors
        low, high = estimates - margin, estimates + margin
        complete = {"estimate": estimates, "standard_error": errors, "low": low, "high": high}
        table = table.join(pd.DataFrame(complete).add_prefix("complete_case_"))
        if self.ratio:
            with np.errstate(over="ignore"):
                table[_RATIOS] = np.exp(table[["estimate", "interval_low", "interval_high"]])
                table[[f"complete_case_{n}" for n in _RATIOS]] = np.exp([estimates, low, high]).T
        against = [design.against(k) for k in range(design.size)]
        return table.assign(complete_cases=count, against=against, method=self.method)


@dataclass(frozen=True, kw_only=True)
class ImputedEstimate(ImputedRegression, Pooled):
    """One estimate after imputation: all that `Pooled` and `ImputedRegression` have.

    Under the default method, `imputations` counts those of the data themselves.
    """

    term: str | None
    _position: int = field(repr=False)

    def confidence_interval(self, level: float | None = None) -> Interval:
        """The interval at another level, from the same fits.

        Parameters
        ----------
        level : float, optional
            By default the result's own.
        """
        return self.interval if level is None else self._run.interval(self, level)

    def limit_errors(self) -> tuple[float, float]:
        """The Monte Carlo errors of the interval's two ends."""
        return self._run.limit_errors(self, self._position)

    def to_frame(self) -> pd.DataFrame:
        """One row, or every coefficient of a regression in which no `term` was singled out."""
        singled_out = self._run.model.options.term is not None
        if len(self._pooled) > 1 and not singled_out and self._position == self._formula.main:
            return self.coefficients()
        return Pooled.to_frame(self)

    def _table(self) -> None:
        return None


def result_of(run: Run, method: str) -> Any:
    model, table = run.model, run.model.table
    pooled = run.pool_all(one_of("method", method, ALL_METHODS))
    gaps = table.frame[table.incomplete] if table.variables else table.frame
    regression = ImputedRegression(
        method=method,
        level=run.level,
        family=model.family,
        analysis=str(model.analysis),
        imputation=str(model.imputer),
        assumption=model.assumption,
        rows=len(table.frame),
        missing=int(gaps.isna().to_numpy().sum()),
        ratio=model.design.family.ratio if model.design else None,
        notes=_notes(run, method, pooled),
        _run=run,
        _pooled=pooled,
    )
    return regression if model.analysis.main is None else _estimate(regression, model.analysis.main)


def _estimate(regression: ImputedRegression, k: int) -> ImputedEstimate:
    run = regression._run
    pooled = regression._pooled[k] or run.pool(regression.method, k)  # which says why there is none
    shared = {name: getattr(regression, name) for name in ImputedRegression.__dataclass_fields__}
    term = run.model.design.names[k] if run.model.design else None
    return ImputedEstimate(**vars(pooled) | shared, term=term, _position=k)


def _notes(run: Run, method: str, pooled: list[Pooled | None]) -> tuple[str, ...]:
    notes, analysis = list(run.diagnostics.notes), run.model.analysis
    reported = pooled if analysis.main is None else [pooled[analysis.main]]
    if failed := max(each.failed for each in reported if each):
        notes.append(f"{failed:,} resamples could not be fitted and were left out.")
    lost = [name for name, each in zip(analysis.names, pooled, strict=True) if not each]
    if lost and analysis.main is None:
        notes.append(
            f"There is no finite estimate of {', '.join(lost)}: a level has no observed outcome, or"
            " only one kind of outcome."
        )
    if method == NAME and run.weighted.unsteady:
        notes.append(
            f"After {len(run.weighted.resampled):,} resamples, some limits may still move by more"
            " than a tenth of a standard error between seeds."
        )
    return tuple(notes)
