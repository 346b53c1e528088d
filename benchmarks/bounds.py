"""Bounds: exact assurance, corroboration, melded intervals and tipping grids beside their peers."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from scipy import integrate, optimize, special
from timing import Comparison, best_time, r_time

import fourfold as ff

THETA = np.linspace(0, 1, 1001)
RESAMPLES = 10_000
BEASLEY = (29, 18, 22), (20, 14, 34)


def resampled_bounds(table: ff.Missing) -> tuple[np.ndarray, np.ndarray]:
    shares = np.array(table.counts) / table.n
    events, nonevents, _ = np.random.default_rng(1).multinomial(table.n, shares, RESAMPLES).T
    return events[:, None] / table.n, 1 - nonevents[:, None] / table.n


def simulated_assurance(table: ff.Missing, h: float) -> float:
    """Zhang and Chambers' method: a normal curve on a grid, for each of many resamples."""
    with np.errstate(divide="ignore", invalid="ignore"):
        begun, ended = (
            special.ndtr((THETA - bound) / np.sqrt(bound * (1 - bound) / table.n))
            for bound in resampled_bounds(table)
        )
    curves = begun - ended
    inside = curves >= curves.max(axis=1, keepdims=True) - h
    low, high = table.bounds()
    return 1 - inside[:, (low > THETA) | (high < THETA)].any(axis=1).mean()


def simulated_curve(table: ff.Missing) -> np.ndarray:
    low, high = resampled_bounds(table)
    return ((low <= THETA) & (high >= THETA)).mean(axis=0)


def adaptive_melded_limit(x1: int, n1: int, x0: int, n0: int) -> float:
    """The lower limit of a difference, by a root search over an adaptive integral."""

    def below(u: float, t: float) -> float:
        control = special.betaincinv(x0 + 1, n0 - x0, u)
        return special.betainc(x1, n1 - x1 + 1, min(max(t + control, 0), 1))

    return optimize.brentq(lambda t: integrate.quad(below, 0, 1, args=(t,))[0] - 0.025, -1, 1)


def adaptive_melded_interval(treated: Sequence[int], control: Sequence[int]) -> tuple[float, float]:
    low, high = (
        adaptive_melded_limit(one[0], sum(one), other[0] + other[2], sum(other))
        for one, other in ((treated, control), (control, treated))
    )
    return low, -high


def each_trial_in_turn(treated: np.ndarray, control: np.ndarray) -> None:
    for trial in map(ff.TwoArm, treated, control):
        trial.confidence_interval(), trial.tipping_grid(), trial.tipping_imor()


def all_trials_at_once(treated: np.ndarray, control: np.ndarray) -> None:
    groups = ff.TwoArmGroups(treated, control)
    groups.to_frame(), groups.tipping()


def resampled_mean_limits(values: np.ndarray, top: float) -> list[float]:
    """Gaffke's limits as they are defined, by drawing the Dirichlet weights."""
    weights = np.random.default_rng(1).dirichlet(np.ones(len(values) + 1), RESAMPLES)
    means = weights[:, 1:] @ values
    return [np.quantile(means, 0.025), np.quantile(means + top * weights[:, 0], 0.975)]


def comparisons() -> Iterator[Comparison]:
    paper = "the paper's method in numpy"
    for n, missing, target in [
        (20, 4, 1),
        (120, 26, 20),
        (1_000, 220, 10),
        (3_000, 660, 1),
        (50_000, 11_000, 1),
        (10**9, 22 * 10**7, 1),
        (10**9, 10**4, 1),
    ]:
        events = round(0.29 * n)
        table = ff.Missing(events, n - events - missing, missing)
        yield Comparison(
            f"Assurance, n = {n:,} with {missing:,} missing",
            best_time(partial(table.assurance, h=0.01), budget=0.5),
            paper,
            best_time(partial(simulated_assurance, table, 0.01), budget=0.5),
            target,
        )

    table = ff.Missing(32, 54, 24)
    yield Comparison(
        "Exact corroboration at 1,001 points, n = 110",
        best_time(partial(table.corroboration, THETA), budget=0.2),
        "10,000 resamples in numpy",
        best_time(partial(simulated_curve, table), budget=0.2),
        2,
    )

    trial = ff.TwoArm(*BEASLEY)
    yield Comparison(
        "Melded interval, Beasley's trial",
        best_time(trial.confidence_interval, budget=0.2),
        "scipy's quad and brentq",
        best_time(partial(adaptive_melded_interval, *BEASLEY)),
        2,
    )
    for test, call in [("yates", "prop.test"), ("fisher", "fisher.test")]:
        options = ", conf.int = FALSE" * (test == "fisher")
        loop = f"""for (i in 0:22) for (j in 0:34)
            {call}(matrix(c(29 + i, 20 + j, 40 - i, 48 - j), 2){options})"""
        yield Comparison(
            f"Tipping grid of 805 completions, test {test}",
            best_time(partial(trial.tipping_grid, test=test), budget=0.2),
            f"R's {call} on each",
            r_time("", loop),
            2,
        )

    rng = np.random.default_rng(1)
    arms = rng.multinomial(rng.integers(30, 200, (2, 2_000)), [0.4, 0.45, 0.15])
    yield Comparison(
        "Intervals and tipping points of 2,000 two-arm groups",
        best_time(partial(all_trials_at_once, *arms), budget=0.5),
        "TwoArm on each, timed on a tenth",
        10 * best_time(partial(each_trial_in_turn, *arms[:, :200]), budget=0.5),
        5,
    )
    scores = rng.integers(0, 64, 500)
    yield Comparison(
        "Interval for the mean of 500 scores",
        best_time(lambda: ff.Score(scores, range=(0, 63)).confidence_interval(), budget=0.2),
        "10,000 Dirichlet draws in numpy",
        best_time(partial(resampled_mean_limits, scores, 63), budget=0.2),
        2,
    )
