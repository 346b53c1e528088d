"""The paragraph and figure on tipping points."""

import pandas as pd

from fourfold.analyses.products import Results
from fourfold.analyses.trial.settings import Settings
from fourfold.analyses.trial.wording import INFERENCE, at, excludes, in_words, null_in_words
from fourfold.core.formatting import number, percent, plain
from fourfold.plots.forest import short_labels, shortened
from fourfold.plots.trials import tipping_grid, tipping_line
from fourfold.publishing.section import Section


def tipping(settings: Settings, results: Results, reference: str, section: Section) -> None:
    grids = dict(list(results.tables["tipping"].groupby("arm", sort=False)))
    growing = settings.tipping is not None and settings.tipping.growing
    labels = short_labels(list(grids), 30)
    for index, (arm, grid) in enumerate(grids.items()):
        name = f"tipping-{index + 1}" if index else "tipping"
        line, point = grid[grid["reference_delta"] == 0], results.summary["tipping"][arm]
        first, sentence = line.iloc[0], _sentence(settings, line, point, growing)
        if _is_flat(line):
            sentence = f"No delta changes the result for {arm}, which has nothing imputed after an"
            sentence += f" event{at(settings, first.visit)}, so that arm has no tipping point"
            if _is_flat(grid):
                section.say(f"{sentence}.")
                continue
        section.say(sentence, see=[name])
        other, both = shortened(reference, 16), len(line) < len(grid)
        caption = (
            f"The effect of {arm}{at(settings, first.visit)} and its {percent(settings.level)}"
            f" interval ({INFERENCE[first.inference]}), when δ"
            f"{' for each visit since the event' if growing else ''} is added to that arm's values"
            f" imputed under {in_words(settings.tipping_assumption())}."
        )
        if both:
            caption += " Right: where the interval lies when each arm has a δ of its own."
            caption += " The ring marks no shift."
        with section.drawing(name, caption, 1 + both, height=2.4, squeeze=False) as (axes,):
            tipping_line(axes[0], grid, point, settings.worst_allowed())
            axes[0].set(xlabel=f"δ in {labels[index]}", ylabel=f"Difference from {other}")
            if both:
                tipping_grid(axes[1], grid, settings.worst_allowed())
                axes[1].set(xlabel=f"δ in {labels[index]}", ylabel=f"δ in {other}")


def _is_flat(rows: pd.DataFrame) -> bool:
    return rows["estimate"].max() - rows["estimate"].min() < 1e-9 * rows["standard_error"].min()


def _sentence(settings: Settings, line: pd.DataFrame, point: float | None, growing: bool) -> str:
    start = line[line["delta"] == 0].iloc[0]
    text = (
        f"Under {in_words(settings.tipping_assumption())} with no shift, the"
        f" {INFERENCE[start.inference]} interval for {start.arm}"
        f" {'excludes' if excludes(settings, start) else 'does not exclude'}"
        f" {null_in_words(settings)}"
    )
    if point is None:
        return (
            f"{text}, and that holds at each shift tried in that arm's imputed values, from"
            f" {plain(line['delta'].min())} to {plain(line['delta'].max())}"
        )
    return (
        f"{text}. The tipping point, at which that changes, is reached if the arm's missing"
        f" outcomes after {'an event or ' if settings.event_visit else ''}dropout were in fact"
        f" {number(abs(point), 2)} {'higher' if point > 0 else 'lower'} than imputed"
        f"{' for each visit since' if growing else ''}"
    )
