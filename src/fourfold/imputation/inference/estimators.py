"""Analyses by formula: a mean, a proportion, or one coefficient of a linear or logistic model."""

from functools import cached_property

import numpy as np

from fourfold.core.arguments import one_of
from fourfold.core.errors import ArgumentError, FitError
from fourfold.core.types import Floats
from fourfold.imputation.completed import PADDING, Sets, Table
from fourfold.imputation.inference.resampling import Weights
from fourfold.imputation.methods import Fits
from fourfold.regression.design import Design
from fourfold.regression.families.linear import Linear
from fourfold.regression.families.logistic import Logistic
from fourfold.regression.formula import INTERCEPT, Formula
from fourfold.regression.newton import Fit
from fourfold.regression.rows import Rows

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
        self.design = design = Design(
            formula, table.variables, Logistic() if self.family == "logistic" else Linear()
        )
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
        self.contrast, self.offset = design.contrasts[:, [position]], design.shifts[position]
        self.shared = design.rows(table.complete_rows)

    def __str__(self) -> str:
        outcome = self.table.variables[self.design.formula.outcome.column]
        event = f" of {outcome.label(1)}" if outcome.levels is not None else ""
        scale = ", on the log odds" * (self.family == "logistic")
        against = f"; against {self.against}" * bool(self.against)
        return f"{self.design.formula} ({self.family}{scale}{event}{against})"

    def estimates(self, sets: Sets) -> Floats:
        weights = sets.weights[:, None, self.table.complete_rows].astype(float)
        own = self.design.rows(sets.rows, sets.imputed, (sets.rows != PADDING) * 1.0)
        return self.estimate(self.fit([self.shared._replace(weights=weights), own]))

    def completed(self, sets: Sets) -> "_Completed":
        return _Completed(self, sets)

    def fit(self, blocks: list[Rows]) -> Fit:
        return self.design.family.fit(blocks, self._start)

    def estimate(self, fit: Fit) -> Floats:
        return fit.estimates(self.contrast)[..., 0] + self.offset

    @cached_property
    def _start(self) -> Floats | None:
        """The fit to the complete rows, which saves Newton steps unless it is extreme."""
        fit = self.design.family.fit([self.shared])
        return fit.parameters if (np.abs(fit.root) < 10).all() and not fit.null.any() else None


class _Completed:
    """Imputations of the original data, each written out in full."""

    def __init__(self, analysis: FormulaAnalysis, sets: Sets) -> None:
        self.analysis, table = analysis, sets.table
        matrix = np.empty((sets.failed.shape[1], len(analysis.design.features), len(table.frame)))
        matrix[..., table.complete_rows] = analysis.shared.matrix
        matrix[..., table.incomplete_rows] = analysis.design.rows(sets.rows, sets.imputed).matrix[0]
        self.rows = analysis.shared._replace(matrix=matrix, weights=np.ones(len(table.frame)))

    def analyse(self) -> Fits:
        analysis, design = self.analysis, self.analysis.design
        where = f"The analysis {design.formula}"
        design.refuse_singular(Linear().fit([self.rows]).null, where)
        fit = analysis.fit([self.rows])
        estimates = analysis.estimate(fit)
        if np.isnan(estimates).any():
            raise FitError(
                f"{where} does not converge: the predictors separate events from nonevents, so"
                f" {analysis.term!r} has no finite estimate. Merge levels or leave a term out."
            )
        df: float = len(self.rows.weights) - design.size
        variances = fit.covariance(analysis.contrast)[:, 0, 0] * design.family.dispersion(fit, df)
        if analysis.clusters is not None:
            scores = design.family.row_scores(self.rows, fit.parameters)
            influence = ((fit.root @ analysis.contrast).mT @ fit.root @ scores)[:, 0]
            totals = np.array([np.bincount(analysis.clusters, row) for row in influence])
            df = totals.shape[1] - 1
            variances = (totals**2).sum(axis=1) * (df + 1) / df
        return Fits(estimates[:, None], variances[:, None], df)

    def analyse_resamples(self, imputation: int, weights: Weights) -> Floats:
        rows = self.rows._replace(
            matrix=self.rows.matrix[imputation], weights=weights.astype(float)
        )
        return self.analysis.estimate(self.analysis.fit([rows]))[:, None]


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
