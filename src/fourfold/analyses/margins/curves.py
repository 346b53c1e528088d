"""The figure of risks and their ratio against the sample size."""

import pandas as pd
from matplotlib.axes import Axes

from fourfold.analyses.margins import words
from fourfold.analyses.margins.settings import Settings
from fourfold.analyses.products import Results
from fourfold.plots.style import BLACK, BLUE, GREY, SHADE, VERMILION, legend_above
from fourfold.publishing.section import Section
from fourfold.publishing.style import panels


def curves(settings: Settings, results: Results, section: Section) -> None:
    curve, limit = results.tables["curves"], results.summary["dimension_ratio"]
    figure, (left, right) = panels(1, 2, height=2.3, sharex=True)
    left.plot(curve["n"], curve["full"], "--", color=BLACK, label="Full model")
    if limit > 0:  # else the submodel has no risk to draw
        left.plot(curve["n"], curve["submodel"], "-", color=BLUE, label="Submodel")
    left.set(xscale="log", yscale="log", xlabel="Sample size n", ylabel="Risk (nats)")
    left.set(xlim=(curve["n"].min(), curve["n"].max()), ylim=left.get_ylim())
    _draw_ratio(right, curve, limit)
    caption = (
        f"Risk with and without {words.KNOWN[settings.known]} (left), and the ratio of the two "
        "(right). The grey lines mark a ratio of 1 and the large-sample limit."
    )
    if "expansion_ratio" in curve:
        style = {"linestyle": ":", "color": VERMILION, "label": "Its expansion"}
        if limit > 0:
            left.plot(curve["n"], curve["expansion_submodel"], **style)
        right.plot(curve["n"], curve["expansion_ratio"], **style)
        caption += " Curves are exact but for the expansion, and may leave the panel."
    else:
        right.errorbar(curve["n"], curve["ratio"], 2 * curve["ratio_error"], fmt="none", color=BLUE)
        caption += " The submodel is simulated, and bars span two standard errors each way."
    ranges = results.tables["ranges"]
    for first, last in words.runs(ranges, "harm"):
        right.axvspan(first - 0.5, last + 0.5, color=SHADE, zorder=0, label="Sums do harm")
    for first, last in words.runs(ranges, "expansion-wrong"):
        hatched = {"hatch": "////", "fill": False, "edgecolor": VERMILION, "linewidth": 0.5}
        right.axvspan(first - 0.5, last + 0.5, 0, 0.07, label="Wrong sign", **hatched)
    if words.runs(ranges, "expansion-wrong"):
        caption += " Hatching marks where the expansion picks the wrong model."
    legend_above(figure)
    section.figure("curves", figure, caption)


def _draw_ratio(axes: Axes, curve: pd.DataFrame, limit: float) -> None:
    axes.plot(curve["n"], curve["ratio"], "-", color=BLUE)
    for level in (1, limit):
        axes.axhline(level, color=GREY, linestyle="-", linewidth=0.5, zorder=1)
    # The ratio may plunge in tiny samples, where the sums alone are a good guess.
    top = max(1, curve["ratio"].max())
    span = max(top - limit, 1e-4)
    bottom = max(curve["ratio"].min(), limit - span)
    axes.set(ylim=(min(bottom, limit) - 0.25 * span, top + 0.5 * span))
    axes.set(xlabel="Sample size n", ylabel="Submodel / full model")
