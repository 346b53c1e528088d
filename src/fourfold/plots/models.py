"""The full-data models that fit one table equally well."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from fourfold.plots.style import BLACK, GREY

DRAWABLE = 1e-300, 1e300  # on a log scale


def equivalent_models(axes: Sequence[Axes], family: pd.DataFrame, named: pd.DataFrame) -> None:
    """The chances of a response, and the IMOR, against θ. The `named` models are marked."""
    response, odds = axes
    for outcome in ("event", "nonevent"):
        response.plot(family["theta"], family[f"respond_if_{outcome}"], label=f"If {outcome}")
    response.set(xlabel="θ", ylabel="Chance of being observed", ylim=(0, 1.04))
    drawable = family[family["imor"].between(*DRAWABLE)]
    odds.plot(drawable["theta"], drawable["imor"], "-", color=BLACK)
    odds.axhline(1, color=GREY, linewidth=0.7, linestyle=":")
    odds.set(xlabel="θ", ylabel="IMOR", yscale="log")
    inner = named[named["theta"].isin(named["theta"].iloc[1:-1]) | named["mar"]]
    for mar, rows in inner.groupby("mar"):
        mark: dict[str, Any] = {"color": BLACK, "linestyle": "", "markersize": 5}
        mark |= {"marker": "o" if mar else "s", "markerfacecolor": BLACK if mar else "white"}
        response.plot(rows["theta"], rows[["respond_if_event", "respond_if_nonevent"]], **mark)
        rows = rows[rows["imor"].between(*DRAWABLE)]
        odds.plot(rows["theta"], rows["imor"], label="MAR" if mar else "An MNAR model", **mark)
