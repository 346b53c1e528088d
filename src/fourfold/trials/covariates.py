"""Baseline covariates as columns of numbers."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from fourfold.core.errors import ArgumentError
from fourfold.core.types import Floats
from fourfold.regression.design import design_matrix

MOST_TERMS = 60

_LABELS = re.compile(r"site|cent(er|re)|region|countr|group|code|band|categ|class|strat|id$")
_QUANTITIES = {"age", "years", "months", "weeks", "days", "weight", "height", "bmi", "score"}
_QUANTITIES |= {"base", "baseline", "bl", "basval", "duration", "count"}


class Covariates(NamedTuple):
    """For each column of `values`: the data's column that it comes from, and words for it."""

    values: Floats
    sources: list[str]
    names: list[str]


def may_be_labels(column: pd.Series) -> bool:
    """Whole numbers that many patients share, unless the column's name says what they measure."""
    name, distinct = str(column.name).lower(), column.nunique()
    if distinct < 3 or (column % 1 != 0).any():  # two values fit alike as a line and as labels
        return False
    if _LABELS.search(name) and len(column) > 1.2 * distinct:
        return True
    shared = distinct <= MOST_TERMS and len(column) >= 2 * distinct
    return shared and _QUANTITIES.isdisjoint(re.findall("[a-z]+", name))


def covariate_columns(patients: pd.DataFrame, factors: Collection[str], arms: int) -> Covariates:
    """A number enters as it is, and a factor as indicators of all its levels but one."""
    blocks, sources, names = [np.empty((len(patients), 0))], [], []
    for name, column in patients.items():
        block, words = column.to_frame(), [f"column {name!r}"]
        if name in factors:
            codes, levels = pd.factorize(column, sort=True)
            if not 1 < len(levels) <= MOST_TERMS:
                raise ArgumentError(
                    f"Column {name!r} must hold numbers, or from 2 to {MOST_TERMS} levels,"
                    f" but has {len(levels):,}."
                )
            # The commonest level is the one left out, so that an error names a rare one.
            commonest = np.bincount(codes).argmax()
            block = design_matrix(pd.DataFrame({"x": codes}), "C(x)", reference={"x": commonest})
            block = block.drop(columns="Intercept")
            words = [f"level {str(each)!r} of column {name!r}" for each in levels.delete(commonest)]
        blocks.append(block.to_numpy(float))
        sources += [str(name)] * len(words)
        names += words
    if arms + len(names) > MOST_TERMS:
        raise ArgumentError(
            f"The arms and covariates make {arms + len(names)} terms, and the limit is"
            f" {MOST_TERMS}. Merge levels, or use fewer covariates."
        )
    return Covariates(np.hstack(blocks), sources, names)
