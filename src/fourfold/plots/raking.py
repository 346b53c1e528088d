"""What raking did to each category's share."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from fourfold.plots.forest import MOST_ROWS, short_labels
from fourfold.plots.style import BLACK, BLUE, GREY, literal


def raked_shares(axes: Axes, margins: pd.DataFrame) -> None:
    """`margins` has margin, category, unraked_share and share.

    Of more categories than fit on a page, those that moved most are drawn.
    """
    moved = (margins["share"] - margins["unraked_share"]).abs()
    margins = margins[moved.rank(method="first", ascending=False) <= MOST_ROWS]
    rows, before, after = np.arange(len(margins)), margins["unraked_share"], margins["share"]
    axes.hlines(rows, before, after, color=GREY, linewidth=0.9)
    axes.plot(before, rows, "o", color=BLACK, markerfacecolor="white", label="Before raking")
    axes.plot(after, rows, "s", color=BLUE, label="Known, and after raking")
    labels = [f"{row.margin}: {row.category}" for row in margins.itertuples()]
    axes.set_yticks(rows, list(map(literal, short_labels(labels))))
    axes.set(xlabel="Share of the total weight", xlim=(0, None), ylim=(len(rows) - 0.4, -0.6))
    axes.tick_params(axis="y", length=0)
