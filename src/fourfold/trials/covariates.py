"""Baseline covariates as columns of numbers."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from fourfold.core.errors import ArgumentError
from fourfold.core.types import Array, Floats

MOST_TERMS = 60

_LABELS = re.compile(r"site|cent(er|re)|region|countr|group|code|band|categ|class|strat|id$")
_QUANTITIES = {"age", "years", "months", "weeks", "days", "weight", "height", "bmi", "score"}
_QUANTITIES |= {"base", "baseline", "bl", "basval", "duration", "count"}


class Covariates(NamedTuple):
    """For each column of `values`: the data's column that it comes from, and words for it.

    `levels` marks the patients at each level of a factor, or of a number that takes two values.
    """

    values: Floats
    sources: list[str]
    names: list[str]
    levels: dict[str, list[Array]]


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
    """A number enters as it is, and a factor as indicators of all its levels but the commonest.

    A missing value is the mean of all arms, so that randomisation still holds.
    """
    values, sources, names, members = [], [], [], {}
    for name, column in patients.items():
        codes, levels = pd.factorize(column, sort=name in factors)
        known, is_factor = codes >= 0, name in factors
        if is_factor and not 1 < len(levels) <= MOST_TERMS:
            raise ArgumentError(
                f"Column {name!r} must hold numbers, or from 2 to {MOST_TERMS} levels,"
                f" but has {len(levels):,}."
            )
        has_levels = is_factor or len(levels) == 2
        members[name] = [codes == code for code in range(len(levels))] if has_levels else []
        if is_factor:
            words = [f"level {str(level)!r} of column {name!r}" for level in levels.tolist()]
            terms = list(zip(words, members[name], strict=True))
            del terms[np.bincount(codes[known]).argmax()]  # so that an error names a rare level
        else:
            terms = [(f"column {name!r}", column.to_numpy(float, na_value=0))]
        values += [np.where(known, term, term[known].mean()) for _, term in terms]
        sources += [name] * len(terms)
        names += [words for words, _ in terms]
    if (size := arm.max() + 1 + len(names)) > MOST_TERMS:
        raise ArgumentError(
            f"The arms and covariates make {size} terms, and the limit is"
            f" {MOST_TERMS}. Merge levels, or use fewer covariates."
        )
    return Covariates(np.reshape(values, (-1, len(arm))).T, sources, names, members)
