"""The paragraph and figure on tipping points."""

import pandas as pd

from fourfold.analyses.products import Results
from fourfold.analyses.trial.settings import Settings
from fourfold.analyses.trial.wording import INFERENCE, assumption, at, side
from fourfold.core.formatting import number, percent, plain
from fourfold.plots.forest import shortened
from fourfold.plots.style import legend_above
from fourfold.plots.trials import tipping_grid, tipping_line
from fourfold.publishing.section import Ref, Section
from fourfold.publishing.style import panels


def tipping(settings: Settings, results: Results, reference: str, section: Section) -> None:
    dropouts = results.tables["attendance"].groupby("arm")["dropped_out"].last()
    for index, (arm, grid) in enumerate(results.tables["tipping"].groupby("arm", sort=False)):
        name = f"tipping-{index + 1}" if index else "tipping"
        line, point = grid[grid["reference_delta"] == 0], results.summary["tipping"][arm]
        first = line.iloc[0]
        sentence = _sentence(line, point)
        if not dropouts[arm]:
            sentence = f"No patient in {arm} dropped out, so that arm has no tipping point"
            if not dropouts[reference]:
                section.say(f"{sentence}.")
                continue
        section.say(sentence, " (", Ref(name), ").")
        own, other = shortened(arm, 30), shortened(reference, 16)
        both = len(line) < len(grid)
        figure, (axes,) = panels(1, 1 + both, height=2.4, squeeze=False)
        tipping_line(axes[0], grid, point)
        axes[0].set(xlabel=f"δ in {own}", ylabel=f"Difference from {other}")
        caption = (
            f"The effect of {arm}{at(settings, first.visit)} and its {percent(settings.level)}"
            f" interval ({INFERENCE[first.inference]}), when δ is added to that arm's values"
            f" imputed after dropout under {assumption(first.strategy)}."
        )
        if both:
            tipping_grid(axes[1], grid)
            axes[1].set(xlabel=f"δ in {own}", ylabel=f"δ in {other}")
            caption += " Right: where the interval lies when each arm has a δ of its own."
            caption += " The ring marks no shift."
        legend_above(figure)
        section.figure(name, figure, caption)


def _sentence(line: pd.DataFrame, point: float | None) -> str:
    start = line[line["delta"] == 0].iloc[0]
    state = "excludes" if side(start) else "includes"
    text = f"Under {assumption(start.strategy)} with no shift, the interval for {start.arm} {state}"
    if point is None:
        return (
            f"{text} zero, and it does so at each shift tried in that arm's imputed values, from"
            f" {plain(line['delta'].min())} to {plain(line['delta'].max())}"
        )
    return (
        f"{text} zero. The tipping point, at which that changes, is reached if the arm's dropouts"
        f" in fact scored {number(abs(point), 2)} {'higher' if point > 0 else 'lower'} than imputed"
    )
