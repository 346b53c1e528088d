"""The cost of conditioning a 2×2 table, and the cost of not doing so."""

from fourfold.analyses.information.settings import Settings
from fourfold.analyses.products import Results
from fourfold.core.formatting import listed, plain
from fourfold.plots.style import BLACK, BLUE, GREY, MARKERS, VERMILION, legend_above
from fourfold.publishing.section import Section
from fourfold.publishing.style import panels


def loss(settings: Settings, results: Results, section: Section) -> None:
    figure, (share, left) = panels(1, 2, height=2.3)
    table, degrees = results.tables["loss"], results.tables["degrees"]
    lossy = table[table["lost_share"] > 0]
    for marker, (ratio, rows) in zip(MARKERS, lossy.groupby("odds_ratio"), strict=False):
        label = f"Odds ratio {plain(ratio)}"
        share.plot(
            rows["per_arm"], 100 * rows["lost_share"], marker=marker, markersize=3, label=label
        )
    share.set(xlabel="Size of each arm", ylabel="Information lost (%)")
    if len(lossy):
        share.set(xscale="log", yscale="log")
        legend_above(figure)
    positive = degrees[degrees["marginal"] > 0]
    left.plot(positive["degree"], positive["marginal"], "o-", color=BLACK, markersize=3)
    left.set(xlabel="Degree of the polynomials removed", ylabel="Marginal information")
    left.locator_params(axis="x", integer=True, min_n_ticks=1)
    if len(positive):
        left.set(yscale="log")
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
    for estimator, colour, line in (("conditional", BLUE, "-"), ("unconditional", VERMILION, "--")):
        table = results.tables["pairs"].pivot(index="pairs", columns="quantile", values=estimator)
        low, median, high = table.clip(1e-12, 1e12).to_numpy().T
        spread.fill_between(table.index, low, high, color=colour, alpha=0.18, linewidth=0)
        spread.plot(table.index, median, line, color=colour, label=estimator.capitalize())
    spread.axhline(ratio, color=GREY, linewidth=0.7, linestyle=":")
    spread.set(xscale="log", yscale="log", xlabel="Pairs", ylabel="Estimated odds ratio")
    spread.set(ylim=(min(ratio, ratio**2) / 4, max(ratio, ratio**2) * 4), xmargin=0)
    for size, rows in results.tables["matched-limits"].groupby("per_arm"):
        true, reached = rows["odds_ratio"], rows["unconditional"]
        limits.plot(true, reached, "--", color=VERMILION, linewidth=1)
        end = true.iloc[-1], reached.iloc[-1]
        limits.annotate(
            f"{size} + {size}", end, (3, 0), textcoords="offset points", va="center", size=7
        )
        if size == 1:
            limits.plot(true, rows["conditional"], "-", color=BLUE)
    limits.set(xscale="log", yscale="log", xlabel="True odds ratio", ylabel="Limit of the estimate")
    legend_above(figure)
    section.figure(
        "pairs",
        figure,
        "Maximum likelihood with one intercept for each matched set, and conditional on each set's "
        "total. Left: exact medians and central 90% ranges of the estimates from pairs, given a "
        f"discordant pair, at a true odds ratio of {plain(ratio)} and a control risk of "
        f"{plain(settings.pairs.baseline)}. Right: their limits in many sets of the sizes shown.",
    )
