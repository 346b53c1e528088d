"""From a table with one row a patient and visit to arrays with one row a patient."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fourfold.core.errors import ArgumentError, RowError
from fourfold.trials.strategies import STRATEGIES
from fourfold.trials.visits import visit_order

MOST_TERMS = 60


def listing(values: Any) -> str:
    distinct = pd.Series(values).unique()
    more = f" and {len(distinct) - 8:,} more" if len(distinct) > 8 else ""
    return ", ".join(repr(str(value)) for value in distinct[:8]) + more


def _refuse(values: pd.Series, mask: Any, problem: str, remedy: str) -> None:
    if mask.any():
        raise RowError(np.asarray(mask), str(values.name), listing(values[mask]), problem, remedy)


class TrialData:
    """Patients in the order of their labels, and arms with the reference first."""

    def __init__(
        self,
        frame: pd.DataFrame,
        *,
        subject: str | None,
        visit: str | None,
        arm: str,
        outcome: str,
        baseline: str | None,
        covariates: Sequence[str],
        reference: Any,
        visits: Sequence[Any] | None,
    ) -> None:
        if not isinstance(frame, pd.DataFrame):
            raise ArgumentError(f"frame must be a pandas DataFrame, not {type(frame).__name__}.")
        if visit is None and visits is not None:
            raise ArgumentError("visits needs `visit`, the column that holds them.")
        if subject is None and visit is not None:
            raise ArgumentError("visit needs `subject`, the column that says whose visit it is.")
        self.frame, self.outcome = frame.copy(), outcome
        roles = {"subject": subject, "visit": visit, "arm": arm, "outcome": outcome}
        named = [*roles.items(), ("baseline", baseline), *(("covariates", c) for c in covariates)]
        self._check_columns([(role, name) for role, name in named if name is not None])

        numbered = pd.Series(np.arange(1, len(frame) + 1), name="row")
        self._subject = numbered if subject is None else self._filled(subject)
        self._patient, subjects = pd.factorize(self._subject, sort=True)
        self.subjects = np.asarray(subjects)
        self._read_arms(arm, reference)
        self._read_outcomes(visit, visits)
        self._read_covariates(baseline, covariates)

    def each_patient(self, name: str, *, required: bool = True) -> pd.Series:
        """A column's one value for each patient. It need stand in only one of their rows."""
        codes, values = pd.factorize(self.frame[name], sort=True)
        chosen = np.full(len(self.subjects), -1)
        np.maximum.at(chosen, self._patient, codes)
        torn = np.zeros(len(chosen), bool)
        torn[self._patient[(codes >= 0) & (codes != chosen[self._patient])]] = True
        if torn.any():
            own = self.frame[name][self._patient == torn.argmax()].dropna()
            problem = f"the patient has more than one value of {name!r}, such as {listing(own)}"
            self.refuse_patients(torn, problem, "Give each patient one value.")
        if required:
            problem = f"the patient has no value of {name!r}"
            self.refuse_patients(chosen < 0, problem, "Fill it in: only outcomes are imputed.")
        return pd.Series(values.array.take(chosen, allow_fill=True), name=name)

    def refuse_patients(self, marked: np.ndarray, problem: str, remedy: str) -> None:
        _refuse(self._subject, marked[self._patient], problem, remedy)

    def strategies(self, strategy: str) -> np.ndarray:
        """Each patient's index into STRATEGIES, from a strategy's name or a column of them."""
        names, seen = pd.Index(STRATEGIES), ~np.isnan(self.outcomes)
        if isinstance(strategy, str) and strategy.upper() in names:
            codes = np.full(len(seen), names.get_loc(strategy.upper()))
        elif isinstance(strategy, str) and strategy in self.frame:
            given = self.frame[strategy]
            unknown = given.notna() & ~given.astype(str).str.upper().isin(names)
            _refuse(given, unknown, "is not a strategy", f"Use one of {', '.join(names)}.")
            each = self.each_patient(strategy, required=False)
            codes = names.get_indexer(each.astype(str).str.upper())
            problem = f"the patient drops out but has no strategy in {strategy!r}"
            self.refuse_patients((codes < 0) & ~seen[:, -1], problem, "Give one, such as MAR.")
        else:
            raise ArgumentError(
                f"strategy must be one of {', '.join(names)} or name a column, not {strategy!r}."
            )
        self.refuse_patients(
            (codes == names.get_loc("LMCF")) & ~seen.any(axis=1),
            "the patient has no outcome, so LMCF has no last mean to carry forward",
            "Use another strategy, or give these patients another one in a column of strategies.",
        )
        return codes

    def _check_columns(self, named: list[tuple[str, str]]) -> None:
        for index, (role, name) in enumerate(named):
            if list(self.frame.columns).count(name) != 1:
                raise ArgumentError(
                    f"{role} must name one column, not {name!r}."
                    f" The columns are {listing(self.frame.columns)}."
                )
            if name in [earlier for _, earlier in named[:index]]:
                raise ArgumentError(f"{role} names column {name!r}, which is already in use.")
            if self.frame[name].isna().all():
                raise ArgumentError(f"Column {name!r} has nothing observed.")

    def _filled(self, name: str) -> pd.Series:
        column = self.frame[name]
        _refuse(column, column.isna(), "is missing", "Fill it in, or leave these rows out.")
        return column

    def _numbers(self, column: pd.Series) -> np.ndarray:
        numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
        wrong = column.notna() & ~(np.abs(numbers) < 1e100)
        _refuse(column, wrong, "is not a usable number", "Correct it, or make it missing.")
        return numbers

    def _read_arms(self, name: str, reference: Any) -> None:
        each = self.each_patient(name)
        found = each.drop_duplicates().sort_values().tolist()
        if reference not in found:
            raise ArgumentError(
                f"reference {reference!r} is not an arm in column {name!r},"
                f" which has {listing(found)}."
            )
        if not 2 <= len(found) <= MOST_TERMS:
            raise ArgumentError(
                f"Column {name!r} must have from 2 to {MOST_TERMS} arms, but has {listing(found)}."
            )
        self.arms = sorted(found, key=lambda label: label != reference)
        self.arm = pd.Index(self.arms).get_indexer(each)

    def _read_outcomes(self, name: str | None, stated: Sequence[Any] | None) -> None:
        self.visits: list[Any] = [1]
        when = np.zeros(len(self.frame), int)
        if name is not None:
            column = self._filled(name)
            self.visits = visit_order(column, stated)
            when = pd.Index(self.visits).get_indexer(column)
            _refuse(column, when < 0, "is not among `visits`", "List it, or leave its rows out.")
        slot = self._patient * len(self.visits) + when
        if (repeated := np.bincount(slot)[slot] > 1).any():
            problem = "the patient has more than one row"
            remedy = "Keep one row for each patient and visit."
            if name is None:
                remedy = "Name the column of visits under `visit`."
            else:
                problem += f" for the same {name!r} ({listing(self.frame[name][repeated])})"
            _refuse(self._subject, repeated, problem, remedy)
        self.outcomes = np.full((len(self.subjects), len(self.visits)), np.nan)
        self.outcomes.flat[slot] = self._numbers(self.frame[self.outcome])

    def _read_covariates(self, baseline: str | None, covariates: Sequence[str]) -> None:
        """Numbers enter as they are. Other columns enter as indicators of all levels but one."""
        self.terms = [f"arm {str(label)!r}" for label in self.arms]
        columns = [np.empty((len(self.subjects), 0))]
        for name in [*([] if baseline is None else [baseline]), *covariates]:
            if name == baseline or self.frame[name].dtype.kind in "iufb":
                self.frame[name] = self._numbers(self.frame[name])
                columns.append(self.each_patient(name).to_numpy(float)[:, None])
                self.terms.append(f"column {name!r}")
                continue
            codes, levels = pd.factorize(self.each_patient(name), sort=True)
            if not 1 < len(levels) <= MOST_TERMS:
                raise ArgumentError(
                    f"Column {name!r} must hold numbers, or from 2 to {MOST_TERMS} levels,"
                    f" but has {listing(levels)}."
                )
            # The commonest level is the one left out, so that an error names a rare one.
            kept = np.delete(np.arange(len(levels)), np.bincount(codes).argmax())
            columns.append(codes[:, None] == kept)
            self.terms += [f"level {str(levels[code])!r} of column {name!r}" for code in kept]
        if len(self.terms) > MOST_TERMS:
            raise ArgumentError(
                f"The arms and covariates make {len(self.terms)} terms, and the limit is"
                f" {MOST_TERMS}. Merge levels, or use fewer covariates."
            )
        self.covariates = np.hstack(columns)
