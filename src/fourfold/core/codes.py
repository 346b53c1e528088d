"""Whole numbers that stand for groups, in the narrowest type, as a long table has many."""

import numpy as np


def code_type(size: int) -> np.dtype:
    """The type that holds -1 to `size`."""
    return np.min_scalar_type(-1 - size)


def paired(row: np.ndarray, column: np.ndarray, height: int, width: int) -> np.ndarray:
    """Each place in a table of this shape, counted along its rows."""
    kind = code_type(height * width)
    return row.astype(kind, copy=False) * width + column.astype(kind, copy=False)
