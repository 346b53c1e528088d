"""The default interval of a survey. A group is a whole sample here, so that many cost one call."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import fourfold as ff


def limits(outcomes, weights=None, cluster=None, method="weighted-beta"):
    """Of each row of outcomes."""
    sample = np.repeat(np.arange(len(outcomes)), outcomes.shape[1])
    weights, cluster = (
        None if each is None else np.broadcast_to(each, outcomes.shape).ravel()
        for each in (weights, cluster)
    )
    survey = ff.Survey.from_records(
        outcomes.ravel(), weights=weights, strata=sample, cluster=cluster, by=sample
    )
    return survey.groups(method=method).to_frame()[["interval_low", "interval_high"]].to_numpy().T


def one_more_event(size):
    return np.tri(size + 1, size, -1)


@pytest.mark.parametrize("spread", [0.5, 1.5, 3])
def test_no_added_event_lowers_a_limit(spread):
    weights = np.random.default_rng(1).lognormal(0, spread, 60)
    for order in (weights, np.sort(weights), np.sort(weights)[::-1]):
        assert np.diff(limits(one_more_event(60), order)).min() > -1e-6


def test_one_light_event_raises_the_limit_that_it_lowers_in_r():
    weights, outcomes = np.repeat([1, 10], 100), one_more_event(200)[:2]
    none, one = limits(outcomes, weights)[1]
    # An exponential of mean 10 over a gamma of Kish's shape has a tail in closed form.
    assert none / (1 - none) == approx(10 * 1100 / 10100 * (0.025 ** (-10100 / 1100**2) - 1))
    assert none < one
    assert limits(outcomes, weights, method="korn-graubard")[1, 1] < none / 5


def test_equal_weights_give_nearly_the_exact_interval():
    events = np.arange(1, 200)
    exact = stats.beta.ppf([[0.025], [0.975]], [events, events + 1], [201 - events, 200 - events])
    assert limits(one_more_event(200)[1:-1], 3.0) == approx(exact, rel=0.02)


@pytest.mark.parametrize(("size", "risk", "spread"), [(300, 0.05, 1.5), (500, 0.02, 1)])
def test_rare_events_under_unequal_weights_are_covered(size, risk, spread):
    rng, shape = np.random.default_rng(2), (600, size)
    low, high = limits(rng.random(shape) < risk, rng.lognormal(0, spread, shape))
    assert np.mean((low <= risk) & (risk <= high)) > 0.93


def test_events_that_go_with_the_weights_are_covered():
    weights, risks = np.repeat([30, 1], [10, 300]), np.repeat([0.2, 0.01], [10, 300])
    low, high = limits(np.random.default_rng(5).random((600, 310)) < risks, weights)
    assert np.mean((low <= 0.105) & (high >= 0.105)) > 0.93


def test_a_risk_that_grows_as_the_squared_weight_is_covered():
    rng, cut = np.random.default_rng(6), 2 - np.log(0.1) / 2
    truth = 0.1 * stats.norm.cdf(cut - 3) + stats.norm.cdf(1 - cut)
    weights = rng.lognormal(size=(1500, 300))
    low, high = limits(rng.random(weights.shape) < 0.1 * weights**2 / np.exp(4), weights)
    assert np.mean((low <= truth) & (truth <= high)) > 0.93


def test_rare_events_in_few_clusters_are_covered():
    rng, cluster = np.random.default_rng(3), np.arange(1000) // 100
    outcomes = rng.random((1000, 1000)) < rng.beta(0.18, 8.82, (1000, 10))[:, cluster]
    low, high = limits(outcomes, cluster=cluster)
    assert np.mean((low <= 0.02) & (high >= 0.02)) > 0.93


def test_a_large_survey_keeps_the_width_of_korn_and_graubard():
    rng, cluster = np.random.default_rng(4), np.arange(8000) // 250
    outcomes = rng.random((20, 8000)) < rng.normal(0.12, 0.025, (20, 32))[:, cluster]
    sample = outcomes, rng.lognormal(0, 0.7, 8000), cluster
    ours, theirs = (
        np.diff(limits(*sample), axis=0),
        np.diff(limits(*sample, "korn-graubard"), axis=0),
    )
    assert 1 <= np.median(ours / theirs) < 1.1
