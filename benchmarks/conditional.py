"""Conditional ratios, truncated fits and information beside SciPy and R."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy import optimize, stats
from statsmodels.discrete.conditional_models import ConditionalLogit
from timing import Comparison, best_time, r_time

import fourfold as ff

RISKS = (0.2, 0.5)
_R_TABLES = """
    suppressMessages(library(survival))
    cells <- as.matrix(d)
    tables <- aperm(array(t(cells), c(2, 2, nrow(cells))), c(2, 1, 3))
    place <- rep(seq_along(cells) - 1, t(cells))
    people <- data.frame(set = place %/% 4, arm = place %% 4 < 2, event = place %% 2 == 0)
"""
_R_PEERS = {
    "R mantelhaen.test": "mantelhaen.test(tables, exact = TRUE)",
    "R survival::clogit": "confint(clogit(event ~ arm + strata(set), people))",
}
_LAWS = {"weibull": stats.weibull_min, "gamma": stats.gamma, "lognormal": stats.lognorm}


def stratified_tables(strata: int, per_arm: int) -> np.ndarray:
    rng = np.random.default_rng(1)
    odds = rng.lognormal(-0.5, 0.7, (strata, 1)) * [1.5, 1]
    events = rng.binomial(per_arm, odds / (1 + odds))
    return np.stack([events, per_arm - events], axis=-1)


def common_odds_ratio(tables: np.ndarray) -> ff.Interval:
    return ff.odds_ratio(tables).confidence_interval()


def faster_in_r(tables: np.ndarray, repeats: int) -> tuple[str, float | None]:
    frame = pd.DataFrame(tables.reshape(-1, 4))
    times = {
        peer: r_time(_R_TABLES, call, repeats=repeats, data=frame)
        for peer, call in _R_PEERS.items()
    }
    return min(times.items(), key=lambda timed: timed[1] or 0)


def stratified_rates(strata: int) -> tuple[np.ndarray, np.ndarray]:
    """Events and times. No two strata share a ratio of times, so none can be merged."""
    rng = np.random.default_rng(1)
    time = rng.lognormal(6, 0.5, (strata, 2))
    return rng.poisson(time * rng.lognormal(-4, 0.5, (strata, 1)) * [1.5, 1]), time


def common_rate_ratio(events: np.ndarray, time: np.ndarray) -> ff.Interval:
    return ff.rate_ratio(events, time).confidence_interval()


def glm_time(events: np.ndarray, time: np.ndarray) -> float | None:
    """The same conditional estimate, as a binomial regression, with only Wald's interval."""
    frame = pd.DataFrame({"a": events[:, 0], "b": events[:, 1], "ratio": np.divide(*time.T)})
    fit = "confint.default(glm(cbind(a, b) ~ offset(log(ratio)), binomial, d))"
    return r_time("", fit, data=frame)


def truncated_cases(cases: int) -> tuple[np.ndarray, np.ndarray]:
    """Times and truncation times, all distinct."""
    rng = np.random.default_rng(1)
    time, limit = rng.gamma(2.5, 1.5, 4 * cases), rng.uniform(0, 12, 4 * cases)
    seen = np.flatnonzero(time <= limit)[:cases]
    return time[seen], limit[seen]


def optimised_fit(time: np.ndarray, limit: np.ndarray, family: str) -> np.ndarray:
    law = _LAWS[family]

    def loss(logs: np.ndarray) -> float:
        shape, scale = np.exp(logs)
        return np.mean(law.logcdf(limit, shape, scale=scale) - law.logpdf(time, shape, scale=scale))

    return np.exp(optimize.minimize(loss, [0, np.log(time.mean())]).x)


def optimised_rounded_fit(time: np.ndarray, limit: np.ndarray, family: str) -> np.ndarray:
    """For whole days, with the same ten nodes a day."""
    nodes, weights = np.polynomial.legendre.leggauss(10)
    days = np.arange(limit.max() + 1)[:, None] + (nodes + 1) / 2

    def loss(logs: np.ndarray) -> float:
        shape, scale = np.exp(logs)
        means = np.append(_LAWS[family].cdf(days, shape, scale=scale) @ weights, 0)
        return -np.mean(np.log((means[time] - means[time - 1]) / means[limit]))

    return np.exp(optimize.minimize(loss, [0, np.log(time.mean())]).x)


def matched_sets(sets: int, cases: int = 1) -> pd.DataFrame:
    """Sets of five, with five covariates."""
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(5 * sets, 5)), columns=list("abcde"))
    risks = ((frame["a"] - frame["b"]) / 2 + rng.gumbel(size=5 * sets)).to_numpy().reshape(-1, 5)
    case = risks >= np.sort(risks)[:, [-cases]]
    return frame.assign(case=case.ravel() * 1, set=np.arange(sets).repeat(5))


def adjusted_errors(frame: pd.DataFrame) -> pd.Series:
    return ff.conditional_logistic(frame, "case ~ a + b + c + d + e", strata="set").standard_errors


def enumerated_information(size: int) -> float:
    """The conditional information of two binomials: the mean variance given their total."""
    counts = np.arange(size + 1)
    joint = np.outer(*(stats.binom.pmf(counts, size, risk) for risk in RISKS))
    total = np.add.outer(counts, counts).ravel()
    law, first, second = (np.bincount(total, (joint * counts**k).ravel()) for k in range(3))
    return float(second.sum() - (first[law > 0] ** 2 / law[law > 0]).sum())


def binomial_information(size: int) -> float:
    return ff.information("two-binomials", sizes=(size, size), probabilities=RISKS).conditional


def _odds_ratios() -> Iterator[Comparison]:
    for table, target in (([[10, 3], [2, 15]], 5), ([[2100, 2900], [1800, 3200]], 500)):
        ours = best_time(partial(common_odds_ratio, table))
        peer = best_time(lambda t=table: stats.contingency.odds_ratio(t).confidence_interval())
        work = f"Exact odds ratio, n = {np.sum(table):,}"
        yield Comparison(work, ours, "SciPy odds_ratio", peer, target)
    for name, shape in (("1,000 strata of 100", (1_000, 50)), ("100,000 pairs", (100_000, 1))):
        tables = stratified_tables(*shape)
        ours = best_time(partial(common_odds_ratio, tables))
        yield Comparison(f"Common odds ratio, {name}", ours, *faster_in_r(tables, 1), 20)


def _rate_ratios() -> Iterator[Comparison]:
    yield Comparison(
        "Exact rate ratio, 731 events",
        best_time(partial(common_rate_ratio, [630, 101], [142_247, 39_220]), budget=0.2),
        "SciPy binomtest",
        best_time(lambda: stats.binomtest(630, 731, 0.784).proportion_ci(), budget=0.2),
        2,
    )
    rates = stratified_rates(100_000)
    ours = best_time(partial(common_rate_ratio, *rates))
    yield Comparison("Common rate ratio, 100,000 strata", ours, "R glm", glm_time(*rates), 2)


def _truncated_fits() -> Iterator[Comparison]:
    whole_days = [np.floor(times).astype(int) for times in truncated_cases(300)]
    for name, data, peer in (
        ("300 cases", truncated_cases(300), optimised_fit),
        ("100,000 cases", truncated_cases(100_000), optimised_fit),
        ("300 rounded cases", whole_days, optimised_rounded_fit),
    ):
        for family in _LAWS:
            yield Comparison(
                f"Truncated {family} fit, {name}",
                best_time(partial(ff.fit_truncated, *data, family=family), budget=0.3),
                "SciPy BFGS",
                best_time(partial(peer, *data, family), budget=0.3),
                2,
            )


def _regressions() -> Iterator[Comparison]:
    clogit = "clogit(case ~ a + b + c + d + e + strata(set), d)"
    for cases, target in ((2, 2), (1, 10)):
        frame = matched_sets(20_000, cases)
        work = f"Conditional logistic, 20,000 sets of {cases} + {5 - cases}"
        ours = best_time(partial(adjusted_errors, frame))
        peer = r_time("library(survival)", clogit, repeats=2, data=frame)
        yield Comparison(work, ours, "R survival::clogit", peer, target)
    # Its time grows with the number of sets, and all of them would take minutes.
    tenth = frame[: len(frame) // 10]
    model = partial(ConditionalLogit, tenth["case"], tenth[list("abcde")], groups=tenth["set"])
    peer = 10 * best_time(lambda: model().fit().bse, budget=0)
    yield Comparison(work, ours, "statsmodels ConditionalLogit, a tenth times 10", peer, 100)


def _random_effects() -> Comparison:
    rng = np.random.default_rng(1)
    odds = rng.lognormal(-1, 0.7, (100, 1)) * rng.lognormal(0.4, 0.4, (100, 1)) ** [1, 0]
    events = rng.binomial(50, odds / (1 + odds))
    tables = np.stack([events, 50 - events], axis=-1)
    frame = pd.DataFrame(tables.reshape(-1, 4), columns=["x1", "y1", "x2", "y2"])
    # The binomial approximation is the fastest of its models.
    fit = 'rma.glmm(ai = x1, bi = y1, ci = x2, di = y2, data = d, measure = "OR", model = "CM.AL")'
    return Comparison(
        "Random-effects odds ratio, 100 strata",
        best_time(lambda: ff.odds_ratio(tables).random_effects().confidence_interval()),
        "R metafor::rma.glmm",
        r_time("suppressMessages(library(metafor))", fit, repeats=2, data=frame),
        10,
    )


def comparisons() -> Iterator[Comparison]:
    yield from _odds_ratios()
    yield from _rate_ratios()
    yield _random_effects()
    yield from _regressions()
    yield from _truncated_fits()
    yield Comparison(
        "Information in two binomials of 2,000",
        best_time(partial(binomial_information, 2_000)),
        "its conditional part alone, enumerated in numpy",
        best_time(partial(enumerated_information, 2_000)),
        2,
    )
