import pandas as pd
from matplotlib.ticker import MaxNLocator

from fourfold.analyses.coverage.designs import NAMES
from fourfold.analyses.imputation.settings import METHOD_NAMES
from fourfold.core.formatting import percent
from fourfold.plots.style import BLACK, BLUE, GREY, MARKERS, VERMILION, legend_above
from fourfold.publishing.section import Section
from fourfold.publishing.style import panels

_VERDICTS = {
    "under": ("Too low", "<", VERMILION),
    "nominal": ("Consistent with the level", "o", BLACK),
    "over": ("Too high", ">", BLUE),
}
DESIGNS_BY_IMPUTATIONS = 2


def coverage_figure(cells: pd.DataFrame, level: float, section: Section) -> None:
    designs = cells.groupby("design", sort=False)
    figure, (row,) = panels(1, len(designs), height=2.3, sharex=True, sharey=True, squeeze=False)
    for axes, (design, rows) in zip(row, designs, strict=True):
        rows = rows.reset_index()
        axes.axvline(100 * level, color=GREY, linewidth=0.7, linestyle=":")
        for verdict, (label, marker, colour) in _VERDICTS.items():
            if len(part := rows[rows["verdict"] == verdict]):
                low, high = (
                    (part["coverage"] + k * part["coverage_error"]).clip(0, 1) for k in (-2, 2)
                )
                axes.hlines(part.index, 100 * low, 100 * high, color=colour, linewidth=0.9)
                axes.plot(
                    100 * part["coverage"],
                    part.index,
                    marker,
                    color=colour,
                    markersize=4,
                    label=label,
                )
        axes.set_title(NAMES[design].replace(" ", "\n"))
        axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        axes.tick_params(axis="y", length=0)
    row[0].set_yticks(range(len(METHOD_NAMES)), list(METHOD_NAMES.values()))
    row[0].set_ylim(len(METHOD_NAMES) - 0.5, -0.5)
    figure.supxlabel("Coverage (%)", fontsize="medium")
    legend_above(figure)
    section.figure(
        "coverage",
        figure,
        f"Coverage of {percent(level)} intervals after multiple imputation (MI), with two Monte "
        "Carlo errors either side. The dotted line is the stated level.",
    )


def imputations_figure(cells: pd.DataFrame, level: float, section: Section) -> None:
    designs = list(cells.groupby("design", sort=False))[:DESIGNS_BY_IMPUTATIONS]
    figure, row = panels(1, 2 * len(designs), height=2.6, sharex=True)
    for k, (design, rows) in enumerate(designs):
        covers, widths = row[2 * k : 2 * k + 2]
        covers.axhline(100 * level, color=GREY, linewidth=0.7, linestyle=":")
        for marker, (method, part) in zip(MARKERS, rows.groupby("method", sort=False), strict=True):
            look = {
                "marker": marker,
                "markersize": 3.5,
                "linewidth": 0.9,
                "markerfacecolor": "none",
            }
            covers.plot(
                part["imputations"], 100 * part["coverage"], **look, label=METHOD_NAMES[method]
            )
            widths.plot(part["imputations"], part["width"], **look)
        for axes, measure in ((covers, "Coverage (%)"), (widths, "Median width")):
            axes.set(xlabel="Imputations M", ylabel=measure, title=NAMES[design])
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    legend_above(figure)
    error = max(rows["coverage_error"].max() for _, rows in designs)
    section.figure(
        "imputations",
        figure,
        f"The effect of the number of imputations on {percent(level)} intervals. Every point of a "
        "design comes from the same data sets, and no coverage has a Monte Carlo error above "
        f"{percent(error, 1).removesuffix('%')} points.",
    )
