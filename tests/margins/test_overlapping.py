"""Known sums of sets that share cells."""

import itertools

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import rel_entr

import fourfold as ff

BREAST = np.array([[7, 18, 25, 17, 4], [17, 48, 39, 24, 1], [12, 24, 32, 16, 1]])


def margins_as_sets(shape):
    rows, columns = np.indices(shape)
    return {f"r{i}": rows == i for i in range(shape[0])} | {
        f"c{j}": columns == j for j in range(shape[1])
    }


@pytest.mark.parametrize("seed", range(60))
def test_no_table_with_the_sums_is_more_likely(seed):
    """The log-likelihood is concave, so a linear programme on its gradient bounds any gain."""
    rng = np.random.default_rng(seed)
    cells, sets = rng.integers(4, 25), rng.integers(2, 9)
    members = rng.random((sets, cells)) < 0.4
    members[:, 0] = True
    truth = rng.integers(0, 3, cells) + 0.0 if seed % 2 else rng.gamma(0.5, size=cells) + 1e-4
    truth[0] += 1
    truth /= truth.sum()
    counts = rng.multinomial(rng.choice([1, 3, 10, 500]), truth)
    table = ff.margin_estimate(counts, known=dict(enumerate(members)), sums=members @ truth).table
    every = np.vstack([members, np.ones(cells)])
    assert table.min() >= 0
    assert every @ table == pytest.approx(every @ truth, abs=1e-7)
    gradient = counts / counts.sum() / np.where(counts > 0, table, 1)
    best = optimize.linprog(-gradient, A_eq=every, b_eq=every @ truth)
    assert -best.fun == pytest.approx(1, abs=1e-6)


def test_margins_written_as_sets_give_the_estimate_and_risk_of_both():
    sets, sums = margins_as_sets(BREAST.shape), ([0.3, 0.4, 0.3], [0.15, 0.3, 0.3, 0.2, 0.05])
    estimate = ff.margin_estimate(BREAST, known=sets, sums=np.concatenate(sums))
    assert estimate.table == pytest.approx(
        ff.margin_estimate(BREAST, known="both", sums=sums).table
    )
    risk = ff.kl_risk(BREAST, 50, known=sets, replicates=2000, rng=1)
    assert abs(risk.value - 0.09582) < 4 * np.hypot(0.00049, risk.standard_error)
    assert ff.kl_risk(BREAST, 50, known=sets, method="expansion").value == 8 / 100


def test_a_tie_is_flagged():
    sums = [0.2, 0.3, 0.5, 0.2, 0.7, 0.1]
    assert ff.margin_estimate(np.diag([5, 0, 0]), known=margins_as_sets((3, 3)), sums=sums).tied
    sums = [0.7, 0.3, 0.4, 0.6]
    assert not ff.margin_estimate([[5, 0], [3, 2]], known=margins_as_sets((2, 2)), sums=sums).tied


def test_sets_that_share_no_cell_are_a_partition():
    known = {"a": BREAST == 48, "b": BREAST < 10}
    labels = (BREAST == 48) + 2 * (BREAST < 10)
    risk = ff.kl_risk(BREAST, 30, known=known)
    assert risk.method == "exact"
    assert risk.value == pytest.approx(ff.kl_risk(BREAST, 30, known=labels).value, rel=1e-12)


@pytest.mark.parametrize("n", [2, 9])
def test_simulated_risks_and_their_errors_against_every_sample(n):
    truth = np.array([0.1, 0.2, 0.3, 0.4])
    known = {"a": [1, 1, 0, 0], "b": [0, 1, 1, 0]}
    exact = 0.0
    for start in itertools.product(range(n + 1), repeat=3):
        if sum(start) <= n:
            sample = [*start, n - sum(start)]
            table = ff.margin_estimate(sample, known=known, sums=[0.3, 0.5]).table
            exact += stats.multinomial.pmf(sample, n, truth) * rel_entr(table, truth).sum()
    risks = [ff.kl_risk(truth, n, known=known, replicates=200, rng=seed) for seed in range(40)]
    scores = np.array([(risk.value - exact) / risk.standard_error for risk in risks])
    assert abs(scores.mean()) < 0.6 and 0.6 < scores.std() < 1.4


def test_a_simulated_required_size_matches_the_target():
    needed = ff.required_sample_size(BREAST, 400, known="both", rng=1)
    risk = ff.kl_risk(BREAST, needed.size, known="both", rng=2)
    assert risk.value == pytest.approx(needed.risk, rel=4 * needed.standard_error / needed.size)
    assert needed.standard_error < 3
