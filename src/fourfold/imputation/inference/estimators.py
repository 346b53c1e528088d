"""Analyses by formula: a mean, a proportion, or one coefficient of a linear or logistic model."""

from functools import cached_property

import numpy as np

from fourfold.core.arguments import one_of
from fourfold.core.errors import ArgumentError, FitError
from fourfold.core.types import Floats
from fourfold.imputation.completed import Sets, Table
from fourfold.imputation.inference.resampling import Weights
from fourfold.imputation.methods import Fits
from fourfold.regression.design import Design
from fourfold.regression.fitting import Fit, Sample, chance, least_squares, logistic
from fourfold.regression.formula import INTERCEPT, Formula

FAMILIES = ("mean", "proportion", "linear", "logistic")


class FormulaAnalysis:
    """`clusters` numbers each row's cluster from 0, and makes the variance a sandwich."""

    def __init__(
        self,
        table: Table,
        formula: Formula,
        *,
        term: str | None,
        family: str | None,
        clusters: np.ndarray | None,
    ) -> None:
        self.table, self.clusters = table, clusters
        self.family = _family(table, formula, family)
        self.design = design = Design(formula, table.variables, logistic=self.family == "logistic")
        if len(table.frame) <= design.size:
            raise FitError(
                f"The analysis {formula} has {design.size:,} coefficients for only"
                f" {len(table.frame):,} rows. Use fewer terms."
            )
        outcome = table.variables[formula.outcome.column]
        if np.nanmin(outcome.values) == np.nanmax(outcome.values):
            raise FitError(
                f"Every observed value of {outcome.name!r} is the same, so neither resampling nor"
                " imputation can measure its sampling error. Check the column. If it has no events,"
                " or only events, use kind `missing` or fourfold.Missing for an exact interval."
            )
        position = design.position(term)
        self.term, self.width = design.names[position], design.size + 1
        self.against = design.against(position)
        self.contrast, self.offset = design.contrast(position)
        self.shared = design.matrix(table.complete_rows, {})

    def __str__(self) -> str:
        outcome = self.table.variables[self.design.formula.outcome.column]
        event = f" of {outcome.label(1)}" if outcome.levels is not None else ""
        scale = ", on the log odds" * (self.family == "logistic")
        against = f"; against {self.against}" * bool(self.against)
        return f"{self.design.formula} ({self.family}{scale}{event}{against})"

    def estimates(self, sets: Sets) -> Floats:
        weights = sets.weights[:, self.table.complete_rows].astype(float)
        own = self.design.matrix(sets.rows, sets.imputed) if sets.rows.size else None
        return self.estimate(self.fit(Sample(self.shared, weights, own)))

    def completed(self, sets: Sets) -> "_Completed":
        return _Completed(self, sets)

    def fit(self, sample: Sample) -> Fit:
        return logistic(sample, self._start) if self.design.logistic else least_squares(sample)

    def estimate(self, fit: Fit) -> Floats:
        estimate = fit.coefficients @ self.contrast + self.offset
        return np.where(np.isnan(fit.unscaled_variance(self.contrast)), np.nan, estimate)

    @cached_property
    def _start(self) -> Floats | float:
        """The fit to the complete rows, which saves Newton steps unless it is extreme."""
        fit = logistic(Sample(self.shared, np.ones((1, self.shared.shape[1]))))
        return fit.coefficients if (np.abs(fit.root) < 10).all() else 0.0


class _Completed:
    """Imputations of the original data, each written out in full."""

    def __init__(self, analysis: FormulaAnalysis, sets: Sets) -> None:
        self.analysis, table = analysis, sets.table
        self.matrix = np.empty((sets.failed.shape[1], analysis.width, len(table.frame)))
        self.matrix[..., table.complete_rows] = analysis.shared
        self.matrix[..., table.incomplete_rows] = analysis.design.matrix(sets.rows, sets.imputed)[0]

    def analyse(self) -> Fits:
        analysis, design = self.analysis, self.analysis.design
        sample = Sample(self.matrix[0, :, :0], np.ones((1, 0)), self.matrix[None])
        where = f"The analysis {design.formula}"
        fit = least_squares(sample)
        design.refuse_singular(fit.null, where)
        df: float = self.matrix.shape[-1] - design.size
        if design.logistic:
            fit = analysis.fit(sample)
        variances = fit.unscaled_variance(analysis.contrast)[0]
        if np.isnan(variances).any():
            raise FitError(
                f"{where} does not converge: the predictors separate events from nonevents, so"
                f" {analysis.term!r} has no finite estimate. Merge levels or leave a term out."
            )
        if analysis.clusters is not None:
            variances, df = self._sandwich(fit, analysis.clusters)
        elif fit.residual_squares is not None:
            variances *= fit.residual_squares[0] / df
        return Fits(analysis.estimate(fit).T, variances[:, None], df)

    def analyse_resamples(self, imputation: int, weights: Weights) -> Floats:
        sample = Sample(self.matrix[imputation], weights.astype(float))
        return self.analysis.estimate(self.analysis.fit(sample))

    def _sandwich(self, fit: Fit, clusters: np.ndarray) -> tuple[Floats, float]:
        x, y, root = self.matrix[:, :-1], self.matrix[:, -1], fit.root[0]
        fitted = (fit.coefficients[0][:, None] @ x)[:, 0]
        residuals = y - (chance(fitted) if self.analysis.design.logistic else fitted)
        influence = ((self.analysis.contrast @ root.mT)[:, None] @ root @ x)[:, 0] * residuals
        totals = np.array([np.bincount(clusters, row) for row in influence])
        groups = totals.shape[1]
        return (totals**2).sum(axis=1) * groups / (groups - 1), groups - 1


def _family(table: Table, formula: Formula, family: str | None) -> str:
    outcome = table.variables[formula.outcome.column]
    binary = outcome.pair == (0, 1) and formula.outcome.function in ("", "C")
    alone = formula.terms == (INTERCEPT,)
    if outcome.levels is not None and not binary:
        raise ArgumentError(
            f"The outcome {outcome.name!r} has {outcome.level_list}. It needs numbers or just two."
        )
    if family is None:
        return (("linear", "logistic"), ("mean", "proportion"))[alone][binary]
    one_of("family", family, FAMILIES)
    if family in ("proportion", "logistic") and not binary:
        raise ArgumentError(
            f"family {family!r} needs an outcome of two labels, or of 0 and 1, which"
            f" {outcome.name!r} is not."
        )
    if family in ("mean", "proportion") and not alone:
        raise ArgumentError(
            f"family {family!r} needs the formula '{formula.outcome} ~ 1'."
            " For a difference between groups use 'linear'."
        )
    return family
