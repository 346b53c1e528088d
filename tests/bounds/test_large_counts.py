"""Counts at which probabilities round to 0 or 1 and library functions lose their digits."""

from itertools import product

import mpmath
import numpy as np
import pytest
from pytest import approx
from scipy import special, stats

from fourfold import FourfoldError, Matched, Missing, TwoArm
from fourfold.bounds.intervals.binomial import UpperTails

BILLION = 10**9


def test_rare_events_in_a_billion_against_high_precision():
    with mpmath.workdps(40):

        def at_most(k, mean):
            p = mpmath.mpf(mean) / BILLION
            terms = (
                mpmath.binomial(BILLION, i) * p**i * (1 - p) ** (BILLION - i) for i in range(k + 1)
            )
            return mpmath.fsum(terms)

        expected = [float(at_most(k, 3) - at_most(k - 1, 7)) for k in range(12)]
    k = np.arange(12)
    assert Missing(3, BILLION - 7, 4).corroboration(k / BILLION) == approx(expected, abs=1e-12)
    assert Missing(BILLION - 7, 3, 4).corroboration(1 - k / BILLION) == approx(expected, abs=1e-12)


def test_common_events_in_a_billion_against_the_incomplete_beta_function():
    k = 300_000_000 + np.arange(-50_000, 90_000, 10_000)
    expected = special.betaincc(k + 1, BILLION - k, 0.3) - special.betaincc(
        k, BILLION - k + 1, 0.30003
    )
    table = Missing(300_000_000, 699_970_000, 30_000)
    assert table.corroboration(k / BILLION) == approx(expected, abs=1e-10)
    low, high = table.level_set(alpha=0.5)
    assert table.corroboration([low, high]).min() >= 0.5
    assert table.corroboration([low - 1e-9, high + 1e-9]).max() < 0.5


@pytest.mark.parametrize("events", [1, 999, 1000, 1001, 30_000])
def test_clopper_pearson_meets_the_poisson_limits(events):
    found = Missing(events, BILLION - events, 0).confidence_interval()
    poisson = special.gammaincinv([events, events + 1], [0.025, 0.975]) / BILLION
    assert found == approx(poisson, rel=1e-6, abs=0)


@pytest.mark.parametrize(("n", "least"), [(40_010, 19_990), (10**5, 11_300), (BILLION, 10_001)])
def test_tails_of_many_wide_laws_need_no_table(n, least):
    tails = UpperTails(n, least + np.arange(20))
    k = least + np.arange(-900, 900, 7)
    expected = 1 - special.betaincc(k, n - k + 1, least / n)
    assert tails(k, np.zeros_like(k)) == approx(expected, abs=1e-9)


def test_maximum_set_where_the_curve_rounds_to_one():
    table = Missing(3 * 10**8, 5 * 10**8, 2 * 10**8)
    low, high = table.maximum_set()
    j = round(low * BILLION)
    with mpmath.workdps(40):

        def log_mass(k, p):
            return mpmath.log(mpmath.binomial(BILLION, k) * p**k * (1 - p) ** (BILLION - k))

        p, q = mpmath.mpf(3) / 10, mpmath.mpf(5) / 10
        assert low == high
        assert log_mass(j, p) > log_mass(j - 1, q) and log_mass(j + 1, p) < log_mass(j, q)


@pytest.mark.parametrize(("events", "missing"), [(120, 160), (20, 360)])
def test_two_arm_maximum_set_deep_in_the_tails(events, missing):
    # With equal arms the difference is a lattice law, whose log masses are a plain convolution.
    n, k = 400, np.arange(401)

    def log_law(x1, x0):
        joint = stats.binom.logpmf(k, n, x1 / n)[:, None] + stats.binom.logpmf(k, n, x0 / n)
        return np.array([special.logsumexp(joint.diagonal(-d)) for d in range(-n, n + 1)])

    above = np.logaddexp.accumulate(log_law(events, 10 + missing)[::-1])[::-1]
    below = np.logaddexp.accumulate(log_law(events + missing, 10))
    best = np.logaddexp(above[2:], below[:-2]).argmin() + 1 - n
    trial = TwoArm((events, n - events - missing, missing), (10, n - 10 - missing, missing))
    assert trial.maximum_set() == (best / n, best / n)


@pytest.mark.parametrize(
    "table",
    [
        Missing(30_000, 50_000, 20_000),
        Missing(3_000_000, 7_000_000, 2_000),
        Matched((10_001, 20_002), (5_000, 10_000)),
        Matched((7_000, 10_001), (6_000, 10_000)),
        TwoArm((3_000, 7_000, 101), (2_000, 7_000, 100), measure="odds-ratio"),
    ],
    ids=repr,
)
def test_normal_and_exact_methods_meet_in_large_samples(table):
    exact = table.level_set(h=0.2)
    assert table.level_set(h=0.2, method="normal") == approx(exact, rel=1e-3, abs=3e-4)
    theta = [*exact, *table.bounds()]
    assert table.corroboration(theta, method="normal") == approx(
        table.corroboration(theta), abs=0.01
    )


@pytest.mark.parametrize("counts", [(3 * 10**6, 5 * 10**6, 2 * 10**6), (10**8, 10**9, 10**4)])
def test_a_large_assurance_is_bootstrapped_and_says_so(counts):
    table = Missing(*counts)
    exact, normal = (
        table.assurance(h=0.02, method=method, rng=4, resamples=2000)
        for method in ("exact", "normal")
    )
    assert (exact.computation, exact.curve) == ("bootstrapped", "exact")
    assert 0 < exact.standard_error < 0.012
    assert exact.value == approx(normal.value, abs=0.002)
    assert exact.expected == approx(normal.expected, abs=3 / table.n)


def test_large_pairs_are_answered_or_refused_with_a_remedy():
    table = Matched((7 * 10**8, BILLION), (6 * 10**8, BILLION))
    assert table.corroboration(0.3) == approx(0.5, abs=1e-4)
    with pytest.raises(FourfoldError, match='Use method="normal"'):
        table.level_set(h=0.01)
    found = table.assurance(h=0.01, rng=5)
    assert found.curve == "normal"
    assert found.value == approx(0.99**2, abs=4 * found.standard_error)


def assert_sound(table):
    least, greatest = table.support
    bounds = table.bounds()
    for method in table.interval_methods:
        low, high = table.confidence_interval(method=method)
        assert least <= low <= bounds.low * (1 + np.sign(bounds.low) * 1e-12) + 1e-15
        assert bounds.high * (1 - np.sign(bounds.high) * 1e-12) - 1e-15 <= high <= greatest
    assert 0 <= table.corroboration(bounds.low, method="normal") <= 1
    inner, outer = (table.level_set(h=h, method="normal") for h in (0, 0.1))
    assert least <= outer.low <= inner.low <= inner.high <= outer.high <= greatest
    found = table.assurance(h=0.1, method="normal", resamples=20, rng=6)
    assert 0 <= found.value <= 1 and found.expected.low <= found.expected.high


EXTREMES = [counts for counts in product([0, 2, BILLION], repeat=3) if any(counts)]


@pytest.mark.parametrize("counts", EXTREMES, ids=str)
def test_extreme_missing_tables(counts):
    table = Missing(*counts)
    assert_sound(table)
    inner, outer = table.maximum_set(), table.level_set(h=0.1)
    assert outer.low <= inner.low <= inner.high <= outer.high
    assert table.corroboration(inner.low) >= table.corroboration(table.bounds()).max() - 1e-12 > 0
    assert 0 <= table.assurance(h=0.1, resamples=20, rng=7).value <= 1
    for likelihood in (table.profile_likelihood, table.mcar_likelihood):
        assert np.isfinite(likelihood([0, 1e-9, 0.5, 1])).all()
    for model in table.equivalent_models(points=3):
        assert all(value == value for value in vars(model).values())


@pytest.mark.parametrize("seed", range(45))
def test_extreme_pairs(seed):
    rng = np.random.default_rng(seed)
    first, second = (EXTREMES[i] for i in rng.integers(len(EXTREMES), size=2))
    trial = TwoArm(first, second, measure=["difference", "ratio", "odds-ratio"][seed % 3])
    assert_sound(trial)
    if sum(first[:2]) and sum(second[:2]):
        assert trial.imor_sensitivity(treated=[0, 0.5, 1, np.inf]).to_frame().notna().all(axis=None)
        assert 0 <= trial.tipping_imor().pvalue <= 1
    assert_sound(
        Matched(*((min(a, b + 1, BILLION), min(b + 1, BILLION)) for a, b, _ in (first, second)))
    )
