"""The one rule on what may be shown: no label beside the outcomes of very few records.

Labels are withheld as the data are read, so no table, figure or sentence can show them later.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fourfold.inputs.column import Column
from fourfold.inputs.spelling import NO, YES, among

_MANY = 10


def too_few(sizes: np.ndarray, least: int) -> np.ndarray:
    """Which labels, with these numbers of records, are withheld."""
    held = sizes[sizes > 0]
    # Many small groups are households or matched sets, whose labels are ids.
    if least > 1 and len(held) > _MANY and np.median(held) < 2 * least:
        least *= 2
    return (sizes > 0) & (sizes < least)


def withhold(
    labels: pd.Categorical, hidden: np.ndarray, others: Sequence[Column]
) -> pd.Categorical:
    """With the `hidden` labels last, as "(withheld 1)" and so on.

    They are numbered by what their rows hold in the `others` columns. Any order that came from
    the labels themselves would let a reader with a list of the names undo it.
    """
    hidden = hidden | labels.categories.str.startswith("(withheld ")  # by an earlier analysis
    rows = np.zeros(len(labels), np.uint64)
    for column in others:
        key = column.label_keys
        plain = [among(key, YES), among(key, NO), column.missing_by_default]
        digests = np.select(
            plain, list(np.arange(1, 4, dtype=np.uint64)), pd.util.hash_array(np.array(key, object))
        )
        rows = pd.util.hash_array(rows + column.by_row(digests))
    contents = np.zeros(len(hidden) + 1, np.uint64)
    np.add.at(contents, labels.codes, rows)
    order = np.lexsort([np.where(hidden, contents[:-1], 0), hidden])
    names = [*labels.categories[~hidden], *(f"(withheld {k + 1})" for k in range(hidden.sum()))]
    return pd.Categorical.from_codes(np.append(np.argsort(order), -1)[labels.codes], names)
