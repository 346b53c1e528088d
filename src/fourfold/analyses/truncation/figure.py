"""Estimated distribution functions, beside the profile likelihood of the scale."""

from fourfold.analyses.products import Results
from fourfold.analyses.truncation.settings import Settings
from fourfold.core.formatting import percent
from fourfold.plots.forest import shortened
from fourfold.plots.style import legend_above
from fourfold.plots.truncation import fitted_curves, scale_profiles, step_curve
from fourfold.publishing.section import Section
from fourfold.publishing.style import panels


def _time_label(settings: Settings) -> str:
    """A bare column name needs the word "Time" beside it, and the study's own label does not."""
    if not settings.time:
        return "Time (days)"
    name = settings.data.name_of(settings.time)
    return f"Time ({shortened(name, 34)})" if name == settings.time else shortened(name, 40)


def curves_and_profiles(settings: Settings, results: Results, section: Section) -> None:
    fitted, groups = "fits" in results.tables, len(results.summary)
    height = min(0.55 + 1.65 * groups, 7.5)
    figure, grid = panels(groups, 1 + fitted, height=height, squeeze=False)
    for row, (group, summary) in zip(grid, results.summary.items(), strict=True):
        own = {name: table[table["group"] == group] for name, table in results.tables.items()}
        step_curve(own["lynden-bell"], row[0], summary["horizon"])
        if fitted and len(own["fits"]):
            fitted_curves(own["curves"], row[0])
            scale_profiles(own["profiles"], row[1], settings.level)
        elif fitted:
            row[1].set_axis_off()
        row[0].set(xlabel=_time_label(settings))
        if by := settings.data.name_of(settings.by):
            row[0].set(title=f"{shortened(by, 16)} = {shortened(group, 26)}")
    legend_above(figure)
    level = percent(settings.level)
    caption = (
        "share of events by each time, among those no later than the longest truncation time. "
        f"The band joins the pointwise {level} intervals of Lynden-Bell's estimate."
    )
    if fitted:
        caption = (
            f"Left: the {caption} Right: the profile log-likelihood of the scale, less its "
            f"supremum. Scales above the thin line form the {level} interval."
        )
        if results.tables["fits"].groupby("group")["on_boundary"].sum().max() > 1:
            caption += " Fits on the boundary all draw the same power law."
    section.figure("curves", figure, caption if fitted else f"The {caption}")
