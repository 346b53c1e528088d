"""Every exact method against a listing of all resamples in rational arithmetic."""

from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import product
from math import comb, inf

import numpy as np
import pytest

from fourfold import Matched, Missing, TwoArm


def binomial(n, p):
    masses = {k: comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(n + 1)}
    return {k: mass for k, mass in masses.items() if mass}


def resampled(table):
    if isinstance(table, Missing):
        n, hidden = table.n, Fraction(table.missing, table.n - table.events or 1)
        return [
            (Missing(e, n - e - m, m), p * q)
            for e, p in binomial(n, Fraction(table.events, n)).items()
            for m, q in binomial(n - e, hidden).items()
        ]
    if isinstance(table, Matched):
        laws = [binomial(size, Fraction(x, size)).items() for x, size in (table.x, table.y)]
        return [
            (Matched((x, table.x[1]), (y, table.y[1])), p * q) for (x, p), (y, q) in product(*laws)
        ]
    pairs = product(resampled(table.treated), resampled(table.control))
    return [(TwoArm(a, b, measure=table.measure), p * q) for (a, p), (b, q) in pairs]


def compared(p, q, measure, undefined):
    if measure == "difference":
        return p - q
    top, bottom = (p, q) if measure == "ratio" else (p * (1 - q), q * (1 - p))
    return top / bottom if bottom else inf if top else undefined


@cache
def region(table):
    if isinstance(table, Missing):
        return Fraction(table.events, table.n), 1 - Fraction(table.nonevents, table.n)
    if isinstance(table, Matched):
        p, q = Fraction(*table.x), Fraction(*table.y)
        return max(0, p + q - 1), min(p, q)
    (l1, u1), (l0, u0) = region(table.treated), region(table.control)
    return compared(l1, u0, table.measure, 0), compared(u1, l0, table.measure, inf)


@cache
def regions(table):
    chances = Counter()
    for resample, chance in resampled(table):
        chances[region(resample)] += chance
    return chances


def covering(table, theta):
    return sum(chance for (low, high), chance in regions(table).items() if low <= theta <= high)


@cache
def curve(table):
    return {theta: covering(table, theta) for theta in sorted(set().union(*regions(table)))}


def level_set(table, h):
    level = max(curve(table).values()) - Fraction(str(h))
    inside = [theta for theta, value in curve(table).items() if value >= level]
    return (inside[0], inside[-1]) if level > 0 else table.support


ARMS = [
    ((2, 1, 1), (1, 3, 1)),
    ((0, 0, 3), (1, 2, 1)),
    ((0, 4, 0), (0, 4, 0)),
    ((3, 1, 2), (0, 2, 2)),
    ((2, 0, 1), (3, 0, 0)),
    ((2, 2, 0), (1, 2, 0)),
    ((0, 2, 1), (2, 0, 2)),
]
TABLES = [
    *(Missing(*counts) for counts in product([0, 1, 3], repeat=3) if any(counts)),
    Missing(6, 9, 5),
    Missing(4, 4, 3),
    *(Matched((x, 4), (y, 6)) for x in (0, 1, 2, 4) for y in (0, 3, 5, 6)),
    Matched((3, 6), (3, 6)),
]
TRIALS = [TwoArm(*a, measure=m) for a in ARMS for m in ("difference", "ratio", "odds-ratio")]


@pytest.mark.parametrize("table", TABLES + TRIALS, ids=repr)
def test_bounds_curve_and_level_sets(table):
    assert table.bounds() == tuple(map(float, region(table)))
    points = [*curve(table), *(Fraction(k, 17) for k in range(-18, 30))]
    expected = [float(covering(table, theta)) for theta in points]
    assert table.corroboration(np.array(points, float)) == pytest.approx(expected, abs=1e-12)
    for h in (0, 0.01, 0.1, 0.25, 0.6, 1):
        assert table.level_set(h=h) == tuple(map(float, level_set(table, h)))
    half = max(curve(table).values()) / 2
    inside = [float(theta) for theta, value in curve(table).items() if value >= half]
    assert table.level_set(alpha=float(half)) == (inside[0], inside[-1])


def listed_assurance(table, h):
    low, high = region(table)
    sets = [(*level_set(resample, h), chance) for resample, chance in resampled(table)]
    return [
        float(sum(chance for a, b, chance in sets if low <= a and b <= high)),
        float(sum(a * chance for a, _, chance in sets)),
        float(sum(b * chance for _, b, chance in sets)),
    ]


@pytest.mark.parametrize("h", [0, 0.1, 0.5])
@pytest.mark.parametrize("table", [t for t in TABLES if t != Missing(6, 9, 5)], ids=repr)
def test_assurance(table, h):
    found = table.assurance(h=h)
    assert (found.computation, found.curve, found.standard_error) == ("enumerated", "exact", 0)
    assert [found.value, *found.expected] == pytest.approx(listed_assurance(table, h), abs=1e-10)


@pytest.mark.parametrize("h", [0, 0.1])
@pytest.mark.parametrize("measure", ["difference", "odds-ratio"])
def test_two_arm_assurance_is_within_its_monte_carlo_error(measure, h):
    trial = TwoArm((1, 1, 1), (1, 2, 1), measure=measure)
    found = trial.assurance(h=h, rng=1, resamples=20_000)
    value, *ends = listed_assurance(trial, h)
    assert (found.computation, found.curve) == ("bootstrapped", "exact")
    assert found.value == pytest.approx(value, abs=4 * found.standard_error)
    if measure == "difference":
        assert found.expected == pytest.approx(ends, abs=4 / 20_000**0.5)


@pytest.mark.parametrize("table", [Missing(3, 4, 2), Matched((3, 4), (4, 6)), TRIALS[1]], ids=repr)
def test_bootstrap_curve_is_within_its_monte_carlo_error(table):
    theta = np.array(list(curve(table)), float)
    found = table.corroboration(theta, method="bootstrap", resamples=40_000, rng=2)
    assert found == pytest.approx(np.array(list(curve(table).values()), float), abs=0.01)
    inside = theta[found >= found.max() - 0.25]
    ends = table.level_set(h=0.25, method="bootstrap", resamples=40_000, rng=2)
    assert ends == (inside[0], inside[-1])


@pytest.mark.parametrize("method", [None, "imbens-manski"])
@pytest.mark.parametrize(
    ("table", "law", "n"),
    [
        (Missing(1, 6, 3), (0.1, 0.6, 0.3), 10),
        (Matched((4, 8), (3, 5)), (0.5, 0.6), (8, 5)),
        (TwoArm((1, 2, 1), (3, 1, 1)), [(0.25, 0.5, 0.25), (0.6, 0.2, 0.2)], (4, 5)),
    ],
    ids=["missing", "matched", "two-arm"],
)
def test_coverage_and_actual_corroboration_at_a_stated_law(table, law, n, method):
    samples = resampled(table)
    low, high = np.array([s.confidence_interval(0.8, method=method) for s, _ in samples]).T
    chances, bounds = np.array([chance for _, chance in samples], float), table.bounds()
    found = table.interval_coverage(law=law, n=n, level=0.8, method=method)
    whole = (low <= bounds.low + 1e-14) & (high >= bounds.high - 1e-14)
    assert found.region_coverage == pytest.approx(chances @ whole)
    each = [chances @ ((low <= t + 1e-14) & (high >= t - 1e-14)) for t in np.linspace(*bounds, 999)]
    assert found.coverage == pytest.approx(min(each))
    assert found.mean_width == pytest.approx(chances @ (high - low))
    assert table.actual_bounds(law=law) == pytest.approx(bounds)
    actual = table.actual_corroboration(0.2, law=law, n=n)
    assert actual == pytest.approx(float(covering(table, Fraction(1, 5))))


@pytest.mark.parametrize(
    "table", [Missing(3, 4, 2), Missing(0, 2, 3), Matched((3, 5), (2, 4))], ids=repr
)
def test_assurance_of_the_bounds(table):
    low, high = table.bounds()
    inside = (
        p
        for other, p in resampled(table)
        if low <= other.bounds().low and other.bounds().high <= high
    )
    assert table.bounds_assurance().value == pytest.approx(float(sum(inside)), abs=1e-9)
