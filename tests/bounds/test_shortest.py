from itertools import product

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from fourfold import Missing


def kept(table, theta, level):
    """The definition, with the region's place searched on a grid."""
    (events, _, missing), n, counts = table.counts, table.n, np.arange(table.n + 1)
    spent = (1 - level) / 100
    width = stats.beta.ppf(spent, missing, n - missing + 1) if missing else 0
    upper, lower = stats.binom.sf(counts - 1, n, theta), stats.binom.cdf(counts, n, theta)
    gamma = min(upper[events], lower[events + missing])
    a, b = (upper > gamma).sum(), (lower <= gamma).sum() - 1
    start = np.linspace(max(theta - width, 0), min(theta, 1 - width), 21)
    chance = stats.binom.sf(a - 1, n, start) + stats.binom.cdf(b, n, start + width)
    return spent + chance.max() > 1 - level


@pytest.mark.parametrize("counts", [(32, 54, 24), (3, 17, 0), (0, 25, 2), (7, 1, 9), (40, 57, 3)])
def test_limits_are_the_outermost_values_that_the_definition_keeps(counts):
    table = Missing(*counts)
    low, high = table.confidence_interval(method="shortest")
    assert kept(table, low + 1e-5, 0.95) and kept(table, high - 1e-5, 0.95)
    steps = np.geomspace(1e-7, 0.04, 25)
    assert not any(kept(table, t, 0.95) for t in [*(low - steps), *(high + steps)] if 0 < t < 1)


def test_ocbgt_is_within_two_percent_of_imbens_manski():
    table = Missing(32, 54, 24)
    shortest = table.confidence_interval(method="shortest")
    assert shortest == approx([0.220, 0.591], abs=5e-4)
    assert np.ptp(shortest) < 1.02 * np.ptp(table.confidence_interval(method="imbens-manski"))


@pytest.mark.parametrize(("n", "level"), [(1, 0.95), (12, 0.5), (12, 0.95), (25, 0.9), (25, 0.99)])
def test_every_theta_of_every_region_is_covered(n, level):
    tables = np.array([(e, most) for e in range(n + 1) for most in range(e, n + 1)])
    low, high = Missing(n, 0, 0)._intervals(tables, level, "shortest")
    cells = np.column_stack([tables[:, 0], np.diff(tables)[:, 0], n - tables[:, 1]])
    least = 1
    for start, share in product(np.linspace(0.004, 0.99, 45), [0, 0.01, 0.05, 0.2, 0.5, 0.9]):
        width = share * (1 - start)
        chances = stats.multinomial.pmf(cells, n, [start, width, 1 - start - width])
        theta = np.linspace(start, start + width, 5)[:, None]
        least = min(least, (((low <= theta) & (theta <= high)) @ chances).min())
    assert level <= least < level + 0.05


@pytest.mark.parametrize("counts", [(0, 0, 5), (0, 10**9, 0), (3, 10**9, 10**8), (10**9,) * 3])
def test_extreme_tables(counts):
    table = Missing(*counts)
    (low, high), bounds = table.confidence_interval(method="shortest"), table.bounds()
    wider = table.confidence_interval(0.96)
    assert wider.low <= low <= bounds.low and bounds.high <= high <= wider.high
