"""What figures share: colours from the current cycle, markers and a legend."""

import math
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from fourfold.core.errors import ArgumentError

# Places in the style's cycle, named for Okabe and Ito's palette, which the paper uses.
BLUE, VERMILION, GREEN, BLACK, PURPLE, ORANGE = (f"C{index}" for index in range(6))
GREY, SHADE = "0.45", "0.9"
MARKERS = "os^Dvx"


def legend_above(figure: Figure) -> None:
    """One legend for all panels, where it can hide no data."""
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    for rows in range(1, len(entries) + 1):
        columns = math.ceil(len(entries) / rows)
        legend = figure.legend(entries.values(), entries, loc="outside upper center", ncols=columns)
        if columns == 1 or legend.get_window_extent().width < figure.bbox.width:
            return
        legend.remove()


def axes_or_new(ax: Any, panels: int = 1) -> Any:
    """The caller's axes, or those of a new pyplot figure with `panels` side by side."""
    if ax is None:
        from matplotlib import pyplot  # deferred: the pipeline draws without it

        return pyplot.subplots(1, panels, layout="constrained")[1]
    if np.size(ax) != panels:
        raise ArgumentError(f"ax must be {panels} axes for this figure, not {np.size(ax)}.")
    return ax


def literal(label: str) -> str:
    """A user's text, which a style that reads $…$ as mathematics must leave alone."""
    return label.replace("$", r"\$") if matplotlib.rcParams["text.parse_math"] else label
