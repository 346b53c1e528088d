"""Baseline covariates as columns of numbers."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from fourfold.core.errors import ArgumentError
from fourfold.core.types import Array, Floats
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


def holds_labels(column: pd.Series) -> bool:
    """Text that cannot be meant as quantities: words, or whole numbers such as "007"."""
    if column.dtype.kind != "O":
        return False
    texts = [str(value) for value in pd.factorize(column)[1].tolist()]
    return all(map(str.isdecimal, texts)) or not re.search(r"\d", "".join(texts))


def may_be_labels(column: pd.Series) -> bool:
    """Whole numbers that many patients share, unless the column's name says what they measure."""
    name, distinct = str(column.name).lower(), column.nunique()
    if distinct < 3 or (column % 1 != 0).any():  # two values fit alike as a line and as labels
        return False
    if _LABELS.search(name) and len(column) > 1.2 * distinct:
        return True
    shared = distinct <= MOST_TERMS and len(column) >= 2 * distinct
    return shared and _QUANTITIES.isdisjoint(re.findall("[a-z]+", name))


def covariate_columns(
    patients: Mapping[str, pd.Series], factors: Collection[str], arm: Array
) -> Covariates:
    """A number enters as it is, and a factor as indicators of all its levels but one."""
    coded: dict[str, Array] = {}  # under names that any formula can hold
    terms, commonest, sources, names = [], {}, [], []
    for name, column in patients.items():
        key, words = f"x{len(coded)}", [f"column {name!r}"]
        if name in factors:
            coded[key], levels = pd.factorize(column, sort=True)
            if not 1 < len(levels) <= MOST_TERMS:
                raise ArgumentError(
                    f"Column {name!r} must hold numbers, or from 2 to {MOST_TERMS} levels,"
                    f" but has {len(levels):,}."
                )
            # The commonest level is the one left out, so that an error names a rare one.
            commonest[key] = np.bincount(coded[key]).argmax()
            words = [f"level {str(level)!r} of column {name!r}" for level in levels.tolist()]
            del words[commonest[key]]
        else:
            coded[key] = column.to_numpy(float)
        terms.append(f"C({key})" if name in factors else key)
        sources += [name] * len(words)
        names += words
    if (size := arm.max() + 1 + len(names)) > MOST_TERMS:
        raise ArgumentError(
            f"The arms and covariates make {size} terms, and the limit is"
            f" {MOST_TERMS}. Merge levels, or use fewer covariates."
        )
    frame = pd.DataFrame(coded, index=range(len(arm)))
    matrix = design_matrix(frame, " + ".join(["1", *terms]), reference=commonest)
    return Covariates(matrix.to_numpy(float)[:, 1:], sources, names)
