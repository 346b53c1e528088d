"""The two figures of the section, with their captions."""

from fourfold.analyses.information.settings import Settings
from fourfold.analyses.products import Results
from fourfold.core.formatting import listed, plain
from fourfold.plots import information as plots
from fourfold.plots.style import legend_above
from fourfold.publishing.section import Section
from fourfold.publishing.style import panels


def loss(settings: Settings, results: Results, section: Section) -> None:
    figure, (share, left) = panels(1, 2, height=2.3)
    plots.lost_shares(results.tables["loss"], share)
    plots.marginal_by_degree(results.tables["degrees"], left)
    legend_above(figure)
    model = settings.two_binomials
    section.figure(
        "loss",
        figure,
        "What conditioning on its total costs a 2×2 table. Left: the share of Fisher information "
        "about the log odds ratio that is lost, at a control risk of "
        f"{plain(settings.loss.baseline)}. Right: the marginal information of groups of "
        f"{listed(map(plain, model.sizes))} with risks {listed(map(plain, model.probabilities))}, "
        "as polynomials in the total are projected out. Degree 1 gives the Fisher version. "
        "Values of 0 are not drawn.",
    )


def pairs(settings: Settings, results: Results, section: Section) -> None:
    figure, (spread, limits) = panels(1, 2, height=2.3)
    ratio = settings.pairs.odds_ratio
    plots.pair_estimates(results.tables["pairs"], spread, ratio)
    plots.set_limits(results.tables["matched-limits"], limits)
    legend_above(figure)
    section.figure(
        "pairs",
        figure,
        "Maximum likelihood with one intercept for each matched set, and conditional on each set's "
        "total. Left: exact medians and central 90% ranges of the estimates from pairs, given a "
        f"discordant pair, at a true odds ratio of {plain(ratio)} and a control risk of "
        f"{plain(settings.pairs.baseline)}. Right: their limits in many sets of the sizes shown.",
    )
