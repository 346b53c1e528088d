"""Large inputs are condensed to a few nodes. Each answer is checked against the plain sum."""

import numpy as np
import pytest
from scipy import stats

import fourfold as ff
from fourfold.core.quadrature import NODES, condense


@pytest.mark.parametrize("distinct", [1, 3, 5000])
def test_polynomials_keep_their_sums(distinct):
    rng = np.random.default_rng(distinct)
    values, weights = np.sort(rng.choice(rng.random(distinct), 5000)), rng.lognormal(0, 3, 5000)
    kept, nodes, masses, _ = condense(values, weights, width=1)
    assert not kept.any() and len(nodes) == NODES and (masses >= 0).all()
    for degree in range(2 * NODES):
        assert masses @ nodes**degree == pytest.approx(weights @ values**degree, rel=1e-11)


@pytest.mark.parametrize("ratio", [0, 0.002, 1.2, 500])
def test_many_rate_strata_agree_with_a_convolution(ratio):
    rng = np.random.default_rng(1)
    exposure, trials = rng.lognormal(0, 0.2, 1200), rng.integers(1, 4, 1200)
    first = rng.binomial(trials, ratio * exposure / (1 + ratio * exposure))
    fit = ff.rate_ratio(np.c_[first, trials - first], np.c_[exposure, np.ones(1200)])
    tails = slice(first.sum(), None), slice(first.sum() + 1)
    for limit, tail, sign in zip(fit.confidence_interval(), tails, (0, 1), strict=True):
        if first.sum() == sign * trials.sum():
            assert limit == (0, np.inf)[sign]
            continue
        law = np.ones(1)
        for odds in np.repeat(limit * exposure, trials):
            law = np.convolve(law, np.array([1, odds]) / (1 + odds))
        assert law[tail].sum() == pytest.approx(0.025, rel=1e-9)


@pytest.mark.parametrize(
    ("family", "law"),
    [("weibull", stats.weibull_min), ("gamma", stats.gamma), ("lognormal", stats.lognorm)],
)
@pytest.mark.parametrize("shape", [0.3, 3, 60])
def test_many_truncated_times_agree_with_the_plain_likelihood(family, law, shape):
    time, limit = np.random.default_rng(1).weibull(shape, (2, 10_000))
    time, limit = time[time <= limit], limit[time <= limit]
    fit = ff.fit_truncated(time, limit, family=family)
    fitted = law(fit.shape, scale=fit.scale)
    plain = np.sum(fitted.logpdf(time) - fitted.logcdf(limit))
    assert fit.log_likelihood == pytest.approx(plain, abs=1e-6)
