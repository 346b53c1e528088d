"""The two figures of the section, with their captions."""

from fourfold.analyses.information.settings import Settings
from fourfold.analyses.products import Results
from fourfold.core.formatting import listed, plain
from fourfold.plots import information as plots
from fourfold.publishing.section import Section


def loss(settings: Settings, results: Results, section: Section) -> None:
    model = settings.two_binomials
    caption = (
        "What conditioning on its total costs a 2×2 table. Left: the share of Fisher information "
        "about the log odds ratio that is lost, at a control risk of "
        f"{plain(settings.loss.baseline)}. Right: the marginal information of groups of "
        f"{listed(map(plain, model.sizes))} with risks {listed(map(plain, model.probabilities))}, "
        "as polynomials in the total are projected out. Degree 1 gives the Fisher version. "
        "Values of 0 are not drawn."
    )
    with section.drawing("loss", caption, 2, height=2.3) as (share, left):
        plots.lost_shares(results.tables["loss"], share)
        plots.marginal_by_degree(results.tables["degrees"], left)


def pairs(settings: Settings, results: Results, section: Section) -> None:
    ratio = settings.pairs.odds_ratio
    caption = (
        "Maximum likelihood with one intercept for each matched set, and conditional on each set's "
        "total. Left: exact medians and central 90% ranges of the estimates from pairs, given a "
        f"discordant pair, at a true odds ratio of {plain(ratio)} and a control risk of "
        f"{plain(settings.pairs.baseline)}. Right: their limits in many sets of the sizes shown."
    )
    with section.drawing("pairs", caption, 2, height=2.3) as (spread, limits):
        plots.pair_estimates(results.tables["pairs"], spread, ratio)
        plots.set_limits(results.tables["matched-limits"], limits)
