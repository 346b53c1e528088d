"""Sorting records into strata and two arms."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fourfold.analyses.columns import combined
from fourfold.analyses.layouts import ARMS
from fourfold.core.cells import paired, whole_sums
from fourfold.inputs.records import Records
from fourfold.inputs.vocabulary import Arm

LEAST_SHOWN = 10  # the median size of strata that the paper and the report may name


class Groups(NamedTuple):
    """`codes` gives each row's place in `names`."""

    names: list[str]
    codes: np.ndarray
    private: bool = False


def two_arms(records: Records, arm: Arm) -> Groups:
    """The treated arm, then the reference."""
    arms = records.arms(arm)
    if len(arms.categories) != 2:
        problem = "a ratio compares the reference with exactly one other arm"
        remedy = "Check `arm`, or keep two arms with `where`."
        records.refuse((arms.codes > 0) | (len(arms.categories) == 1), arm.column, problem, remedy)
    return Groups(list(arms.categories[::-1]), 1 - arms.codes)


def strata_of(records: Records, columns: list[str], *, private: bool = False) -> Groups:
    """Each combination of labels that occurs."""
    if not columns:
        return Groups(["all"], np.zeros(len(records), np.int8), private)
    strata = combined([records.labels(column, private=private) for column in columns])
    return Groups(strata.categories.tolist(), strata.codes, private)


def strata_of_people(records: Records, columns: list[str], sizes: np.ndarray) -> Groups:
    """Where rows may be people, small strata may be matched sets whose labels identify them."""
    strata = strata_of(records, columns)
    if columns and np.median(whole_sums(strata.codes, sizes, len(strata.names))) < LEAST_SHOWN:
        return strata_of(records, columns, private=True)
    return strata


def places(strata: Groups, arm: np.ndarray) -> np.ndarray:
    """Each row's place in a table with one row a stratum and one column an arm."""
    return paired(strata.codes, arm, len(strata.names), 2)


def tidy(strata: Groups, arms: list[str], cells: dict[str, np.ndarray]) -> pd.DataFrame:
    """`cells` holds sums by `places`."""
    columns = {
        f"{arm}_{cell}": sums[index::2]
        for index, arm in enumerate(ARMS)
        for cell, sums in cells.items()
    }
    named = dict(zip(ARMS, arms, strict=True))
    return pd.DataFrame({"stratum": strata.names, "private": strata.private, **named, **columns})
