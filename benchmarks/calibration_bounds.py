"""Intervals for bounds. Each design's truth is at an end of its region, the hardest place."""

from collections.abc import Sequence

import numpy as np
from designs import Design
from scipy import special, stats

import fourfold as ff

REPLICATES = 2_000


def shortest(name: str, n: int, law: Sequence[float]) -> Design:
    def interval(rng: np.random.Generator) -> ff.Interval:
        return ff.Missing(*rng.multinomial(n, law)).confidence_interval(method="shortest")

    return Design("Shortest interval", f"n = {n:,}, {name}", law[0], interval, REPLICATES)


def two_way(name: str, n: int, weights: list[list[int]], measure: str) -> Design:
    law = np.ravel(weights) / np.sum(weights)
    truth = ff.TwoWay(np.rint(law * 1e8).reshape(3, 3), measure=measure).bounds().low

    def interval(rng: np.random.Generator) -> ff.Interval:
        counts = rng.multinomial(n, law).reshape(3, 3)
        return ff.TwoWay(counts, measure=measure).confidence_interval()

    return Design(f"Two-way, {measure}", f"n = {n:,}, {name}", truth, interval, REPLICATES)


def unknown_group(rng: np.random.Generator) -> tuple[float, float]:
    """Risks 0.5 and 0.3. A tenth of treated nonevents and of control events lose their group."""
    events1, known1, lost1 = rng.multinomial(80, [0.5, 0.45, 0.05])
    known0, lost0, nonevents0 = rng.multinomial(80, [0.27, 0.03, 0.7])
    found = ff.TwoArmGroups(
        [[events1, known1, 0]],
        [[known0, nonevents0, 0]],
        maybe_treated=[0, lost1, 0],
        maybe_control=[lost0, 0, 0],
    ).to_frame()
    return found["interval_low"][0], found["interval_high"][0]


def under_imor(
    name: str, sizes: Sequence[int], risks: Sequence[float], imor: float, measure: str
) -> Design:
    """A quarter of the outcomes are missing, with `imor` times the observed odds in both arms."""
    hidden = special.expit(special.logit(risks) + np.log(imor)) if imor else np.zeros(2)
    first, second = 0.75 * np.array(risks) + 0.25 * hidden

    def interval(rng: np.random.Generator) -> tuple[float, float]:
        arms = rng.multinomial(sizes, [[0.75 * p, 0.75 * (1 - p), 0.25] for p in risks])
        found = ff.TwoArm(*arms, measure=measure).imor_sensitivity(treated=imor, control=imor)
        return found.low, found.high

    default = f"IMOR {imor:g}" if imor else "Non-responder imputation"
    truth = first - second if measure == "difference" else first / second
    return Design(f"{default}, {measure}", name, truth, interval, REPLICATES)


def lead(name: str, n: int, law: Sequence[float]) -> Design:
    def interval(rng: np.random.Generator) -> ff.Interval:
        *counts, missing = rng.multinomial(n, law)
        return (
            ff.Categories(dict(enumerate(counts)), missing=missing).lead(0, 1).confidence_interval()
        )

    return Design("Lead", f"n = {n:,}, {name}", law[0] - law[1] - law[3], interval, REPLICATES)


# The chances of each whole score from 0 to 100.
POINTS = np.arange(101)
SHAPES = {
    "skewed": stats.betabinom.pmf(POINTS, 100, 0.5, 6),
    "bell-shaped": stats.binom.pmf(POINTS, 100, 0.5),
    "2% far outliers": 0.98 * stats.binom.pmf(POINTS, 100, 0.02) + 0.02 * (POINTS == 100),
    "rounded to three values": np.bincount([0, 50, 100], [0.45, 0.15, 0.4]),
}


def scores(rng: np.random.Generator, n: int, shape: str, lost: float) -> ff.Score:
    """Only scores of 0 go missing, so the true mean is the lower end of the region."""
    values = rng.choice(POINTS, n, p=SHAPES[shape])
    missing = (values == 0) & (rng.random(n) < lost)
    return ff.Score(np.where(missing, np.nan, values), range=(0, 100), missing_codes="NA")


def mean(n: int, shape: str, lost: float = 0) -> Design:
    def interval(rng: np.random.Generator) -> ff.Interval:
        return scores(rng, n, shape, lost).confidence_interval()

    name = f"n = {n:,}, {shape}" + (", with zeros missing" if lost else "")
    return Design("Mean score", name, SHAPES[shape] @ POINTS, interval, REPLICATES)


def difference(*arms: tuple[int, str]) -> Design:
    def interval(rng: np.random.Generator) -> ff.Interval:
        return ff.TwoArmScore(*(scores(rng, *arm, 0) for arm in arms)).confidence_interval()

    truth = (SHAPES[arms[0][1]] - SHAPES[arms[1][1]]) @ POINTS
    name = " against ".join(f"{n:,} ({shape})" for n, shape in arms)
    return Design("Difference of scores", name, truth, interval, REPLICATES)


SLOVENIA = [[1439, 78, 159], [16, 16, 32], [144, 54, 136]]
RARE = [[6, 190, 1], [3, 790, 3], [1, 4, 2]]
ALMOST_COMPLETE = [[300, 200, 1], [200, 300, 1], [1, 1, 4]]
SKEWED, BELL, OUTLYING, ROUNDED = SHAPES

DESIGNS = [
    shortest("the law of OCBGT", 110, [0.29, 0.49, 0.22]),
    shortest("2% events and 1% missing", 110, [0.02, 0.97, 0.01]),
    shortest("30% events and 3% missing", 5_000, [0.3, 0.67, 0.03]),
    two_way("the Slovenian law", 2_074, SLOVENIA, "joint"),
    two_way("the Slovenian law", 300, SLOVENIA, "difference"),
    two_way("rare events and unequal rows", 1_000, RARE, "ratio"),
    two_way("under 1% incomplete", 1_000, ALMOST_COMPLETE, "odds-ratio"),
    Design("Two arms by group", "80 an arm, some of unknown group", 0.2, unknown_group, REPLICATES),
    under_imor("70 an arm, risks 0.6 and 0.4", [70, 70], [0.6, 0.4], 3, "difference"),
    under_imor("150 and 40, risks 0.03 and 0.1", [150, 40], [0.03, 0.1], 5, "ratio"),
    under_imor("100 an arm, risks 0.02 and 0.3", [100, 100], [0.02, 0.3], 20, "ratio"),
    under_imor("20 an arm, risks 0.9 and 0.6", [20, 20], [0.9, 0.6], 0.2, "difference"),
    under_imor("30 and 60, risks 0.15 and 0.05", [30, 60], [0.15, 0.05], 0, "difference"),
    lead("45% to 38%, with 10% undecided", 1_000, [0.45, 0.38, 0.07, 0.1]),
    lead("3% to 1%, with none undecided", 100, [0.03, 0.01, 0.96, 0]),
    mean(30, SKEWED),
    mean(200, SKEWED, lost=0.3),
    mean(60, OUTLYING),
    mean(2_000, ROUNDED),
    difference((25, SKEWED), (100, BELL)),
    difference((60, OUTLYING), (60, SKEWED)),
    difference((1_000, ROUNDED), (300, ROUNDED)),
]
