"""The look of every figure: colour-blind safe, and told apart in grey by dash and marker."""

from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.style
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from fourfold.core.formatting import plain, round_number
from fourfold.core.locations import TEMPLATES
from fourfold.publishing.glyphs import printable

TEXT_WIDTH = 6.3  # inches; the paper prints a figure at its own size


def use_style() -> None:
    mpl.rcdefaults()  # a local matplotlibrc must not change the bytes
    matplotlib.style.use(TEMPLATES / "figures.mplstyle")


def panels(
    rows: int = 1, columns: int = 1, *, height: float = 2.6, **options: Any
) -> tuple[Figure, Any]:
    """A figure as wide as the text, and its axes. `options` go to `Figure.subplots`."""
    figure = Figure(figsize=(TEXT_WIDTH, height), layout="constrained")
    FigureCanvasAgg(figure)  # one renderer for all measuring
    return figure, figure.subplots(rows, columns, **options)


def _label_logarithms(axis: Axis) -> None:
    """Matplotlib's own labels are math text, which is off so that users' text stays text."""
    low, high = sorted(axis.get_view_interval())
    if high / low < 300:
        steps = (1, 2, 5) if high / low > 6 else (1, 1.5, 2, 3, 4, 5, 6, 8)
        axis.set_major_locator(
            LogLocator(subs=steps) if high / low > 2 else mpl.ticker.AutoLocator()
        )
    axis.set_major_formatter(
        FuncFormatter(lambda tick, _: plain(tick) if 1e-4 <= tick <= 1e6 else round_number(tick))
    )
    axis.set_minor_formatter(NullFormatter())


def save(figure: Figure, pdf: Path, png: Path) -> None:
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            if isinstance(axis.get_major_formatter(), mpl.ticker.LogFormatter):
                _label_logarithms(axis)
            elif not isinstance(axis.get_major_formatter(), mpl.ticker.ScalarFormatter):
                labels = axis.get_major_formatter()
                axis.set_major_formatter(
                    FuncFormatter(lambda tick, place, labels=labels: printable(labels(tick, place)))
                )
    for text in figure.findobj(Text):
        text.set_text(printable(text.get_text()))
    figure.savefig(png, metadata={"Software": None})
    figure.set_layout_engine("none")  # laid out once: it is half the cost of a figure
    figure.savefig(pdf, metadata={"CreationDate": None, "Creator": None, "Producer": None})
