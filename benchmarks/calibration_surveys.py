"""Surveys with rare events, unequal weights, few clusters, small populations and raking."""

from functools import partial

import numpy as np
import pandas as pd
from designs import Design
from scipy.special import ndtr

import fourfold as ff


def weighted(rng, n, p, spread):
    outcome, weights = rng.random(n) < p, rng.lognormal(0, spread, n)
    return ff.Survey.from_records(outcome, weights=weights).confidence_interval()


def cluster_sample(rng, clusters, size, p, correlation):
    """Outcomes and clusters, whose risks follow a beta law."""
    cluster, shape = np.repeat(np.arange(clusters), size), 1 / correlation - 1
    risks = rng.beta(p * shape, (1 - p) * shape, clusters)
    return rng.random(len(cluster)) < risks[cluster], cluster


def clustered(rng, *law):
    outcome, cluster = cluster_sample(rng, *law)
    return ff.Survey.from_records(outcome, cluster=cluster).confidence_interval()


def jackknifed(rng, clusters, *law):
    outcome, cluster = cluster_sample(rng, clusters, *law)
    kept = cluster[:, None] != np.arange(clusters)
    replicates = ff.Replicates(kept * clusters / (clusters - 1), method="jackknife")
    return ff.Survey.from_records(outcome, replicates=replicates).confidence_interval()


def heavy_events(rng):
    """The stratum that is sampled most thinly has most of the events."""
    thin = np.arange(330) < 30
    outcome = rng.random(330) < np.where(thin, 0.08, 0.01)
    survey = ff.Survey.from_records(outcome, weights=np.where(thin, 10, 1), strata=thin)
    return survey.confidence_interval()


def events_with_weights(rng):
    """The chance of the event is in proportion to the weight, and no stratum says so."""
    weights = rng.lognormal(size=300)
    outcome = rng.random(300) < 0.01 * weights
    return ff.Survey.from_records(outcome, weights=weights).confidence_interval()


def events_with_heavy_weights(rng):
    """The chance of the event is in proportion to the squared weight, up to 1."""
    weights = rng.lognormal(size=300)
    outcome = rng.random(300) < 0.1 * weights**2 / np.exp(4)
    return ff.Survey.from_records(outcome, weights=weights).confidence_interval()


def heavy_truth():
    cut = 2 - np.log(0.1) / 2  # the log weight at which the chance reaches 1
    return 0.1 * ndtr(cut - 3) + ndtr(1 - cut)


def unequal_clusters(rng):
    cluster = np.repeat(np.arange(25), np.ceil(rng.lognormal(2.5, 1, 25)).astype(int))
    outcome = rng.random(len(cluster)) < rng.beta(0.4, 3.6, 25)[cluster]
    return ff.Survey.from_records(outcome, cluster=cluster).confidence_interval()


def paired_clusters(rng):
    outcome, cluster = cluster_sample(rng, 16, 40, 0.03, 0.05)
    design = {"weights": rng.lognormal(0, 0.8, 640), "strata": cluster // 2, "cluster": cluster}
    return ff.Survey.from_records(outcome, **design).confidence_interval()


def small_population(rng):
    outcome = rng.permutation(300)[:200] < 12
    return ff.Survey.from_records(outcome, fpc=np.full(200, 300)).confidence_interval()


def raked(rng):
    """Half the population is old, but a fifth of the sample; age predicts the outcome."""
    frame = pd.DataFrame({"old": rng.random(300) < 0.2, "male": rng.random(300) < 0.35})
    outcome = rng.random(300) < 0.05 + 0.7 * frame["old"] + 0.1 * frame["male"]
    halves = {True: 0.5, False: 0.5}
    weights = ff.rake(frame, {"old": halves, "male": halves})
    return ff.Survey.from_records(outcome, weights=weights).confidence_interval()


def difference(rng, risks, cluster_effect):
    cluster, group = np.repeat(np.arange(12), 40), rng.random(480) < 0.25
    factor = rng.uniform(1 - cluster_effect, 1 + cluster_effect, 12)[cluster]
    outcome = rng.random(480) < np.where(group, *risks) * factor
    survey = ff.Survey.from_records(
        outcome, weights=rng.lognormal(size=480), cluster=cluster, by=group
    )
    return survey.differences(False).to_frame().loc[0, ["interval_low", "interval_high"]]


def skewed_score(rng):
    scores = np.round(10 * rng.beta(0.3, 2.7, 80), 1)
    return ff.survey_mean(scores, range=(0, 10), weights=rng.lognormal(size=80)).interval


def _design(name, truth, interval, *arguments, replicates=500):
    return Design("Survey", name, truth, lambda rng: interval(rng, *arguments), replicates)


_named = partial(_design, replicates=1000)
DESIGNS = [
    _named("n = 300, p = 0.05, log weights with SD 1.5", 0.05, weighted, 300, 0.05, 1.5),
    _named("n = 500, p = 0.02, log weights with SD 1", 0.02, weighted, 500, 0.02, 1),
    _named("10 clusters of 100, p = 0.02, correlation 0.1", 0.02, clustered, 10, 100, 0.02, 0.1),
    _design("n = 200, p = 0.4, log weights with SD 1", 0.4, weighted, 200, 0.4, 1),
    _design("30 clusters of 20, p = 0.1, correlation 0.4", 0.1, clustered, 30, 20, 0.1, 0.4),
    _design("30 clusters of 50, p = 0.01, correlation 0.05", 0.01, clustered, 30, 50, 0.01, 0.05),
    _design("Jackknife, 15 × 30, p = 0.05, correlation 0.1", 0.05, jackknifed, 15, 30, 0.05, 0.1),
    _design("Two strata, most events among 30 heavy records", 0.045, heavy_events),
    _design("n = 300, risk in proportion to the weight", 0.01 * np.e, events_with_weights),
    _design("n = 300, risk as the squared weight", heavy_truth(), events_with_heavy_weights),
    _design("25 clusters of very unequal sizes, p = 0.1", 0.1, unequal_clusters),
    _design("8 strata of 2 weighted clusters of 40, p = 0.03", 0.03, paired_clusters),
    _design("100 clusters of 10, p = 0.02, correlation 0.5", 0.02, clustered, 100, 10, 0.02, 0.5),
    _design("200 of a population of 300 with 12 events", 0.04, small_population),
    _design("Raked to two margins that predict the outcome", 0.45, raked),
    _design("Difference, 8% less 2%, 12 clusters", 0.06, difference, (0.08, 0.02), 0.5),
    _design("Difference, 50% less 40%, 12 unlike clusters", 0.1, difference, (0.5, 0.4), 0.9),
    _design("Mean of a skewed score from 0 to 10, n = 80", 1.0, skewed_score),
]
