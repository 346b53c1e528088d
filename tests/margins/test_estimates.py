"""The estimate under known sums, and the risk under both margins."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize

import fourfold as ff

BREAST = [[7, 18, 25, 17, 4], [17, 48, 39, 24, 1], [12, 24, 32, 16, 1]]


def both(counts, rows, columns):
    return ff.margin_estimate(counts, known="both", sums=(rows, columns))


def test_columns_rows_groups_and_one_cell():
    counts = np.array([[1, 2], [3, 6]])
    for known, sums, expected in [
        ("columns", [0.8, 0.2], [[0.2, 0.05], [0.6, 0.15]]),
        ("rows", [0.3, 0.7], [[0.1, 0.2], [0.7 / 3, 1.4 / 3]]),
        ([["a", "b"], ["b", "a"]], {"b": 0.3, "a": 0.7}, [[0.1, 0.12], [0.18, 0.6]]),
        (counts == 6, 0.4, [[0.1, 0.2], [0.3, 0.4]]),
    ]:
        estimate = ff.margin_estimate(counts, known=known, sums=sums)
        assert estimate.table == pytest.approx(np.array(expected))
        assert not estimate.tied


def test_an_empty_column_is_spread_evenly_and_flagged():
    estimate = ff.margin_estimate([[0, 1], [0, 0]], known="columns", sums=[0.4, 0.6])
    assert estimate.table == pytest.approx(np.array([[0.2, 0.6], [0.2, 0]]))
    assert estimate.tied and "tied" in str(estimate)


def test_labelled_sums_are_matched_by_label():
    counts = pd.DataFrame({"old": [1, 3], "young": [2, 2]}, ["a", "b"])
    sums = pd.Series({"young": 0.2, "old": 0.8})
    frame = ff.margin_estimate(counts, known="columns", sums=sums).to_frame()
    assert frame.loc["b", "old"] == pytest.approx(0.6)


@pytest.mark.parametrize(
    ("counts", "rows", "columns", "corner"),
    [
        ([[30, 10], [20, 40]], [0.6, 0.4], [0.3, 0.7], 0.216337),
        ([[5, 0], [3, 2]], [0.7, 0.3], [0.4, 0.6], 0.291355),
        ([[1, 0], [8, 1]], [0.4, 0.6], [0.5, 0.5], 0.075888),
    ],
)
def test_known_answers_with_both_margins(counts, rows, columns, corner):
    assert both(counts, rows, columns).table[0, 0] == pytest.approx(corner, abs=1e-6)


def test_both_margins_is_not_raking():
    table = both([[30, 10], [20, 40]], [0.6, 0.4], [0.3, 0.7]).table
    raking_keeps = 30 * 40 / (10 * 20)
    assert table[0, 0] * table[1, 1] / (table[0, 1] * table[1, 0]) < raking_keeps / 2


@pytest.mark.parametrize("seed", range(60))
def test_no_table_with_the_margins_is_more_likely(seed):
    """The log-likelihood is concave, so a linear programme on its gradient bounds any gain."""
    rng = np.random.default_rng(seed)
    shape = rng.integers(2, 7, 2)
    counts = rng.multinomial(rng.choice([1, 3, 10, 500]), rng.dirichlet(np.ones(shape.prod())))
    counts = counts.reshape(shape)
    # Round margins give exact ties and cells on the point of taking mass.
    margins = [rng.integers(1, 3, k) if seed % 2 else rng.gamma(0.5, size=k) + 1e-4 for k in shape]
    rows, columns = (margin / margin.sum() for margin in margins)
    table = both(counts, rows, columns).table
    assert table.min() >= 0
    assert table.sum(axis=1) == pytest.approx(rows, abs=1e-9)
    assert table.sum(axis=0) == pytest.approx(columns, abs=1e-9)
    gradient = counts / counts.sum() / np.where(counts > 0, table, 1)
    sums = np.vstack(
        [np.eye(k)[place.ravel()].T for k, place in zip(shape, np.indices(shape), strict=True)]
    )
    best = optimize.linprog(-gradient.ravel(), A_eq=sums, b_eq=np.r_[rows, columns])
    assert -best.fun == pytest.approx(1, abs=1e-7)


def test_a_tie_is_the_limit_of_a_vanishing_pseudo_count():
    counts, margins = np.diag([5.0, 0, 0]), ([0.2, 0.3, 0.5], [0.2, 0.7, 0.1])
    estimate = both(counts, *margins)
    assert estimate.tied
    # The free corner t maximises the sum of the logarithms of the four tied cells.
    t = optimize.brentq(lambda t: 1 / t - 1 / (0.3 - t) - 1 / (0.7 - t) + 1 / (t - 0.2), 0.21, 0.29)
    expected = [[0.2, 0, 0], [0, t, 0.3 - t], [0, 0.7 - t, t - 0.2]]
    assert estimate.table == pytest.approx(np.array(expected), abs=1e-10)
    assert not both([[5, 0], [3, 2]], [0.7, 0.3], [0.4, 0.6]).tied


def test_a_cell_on_the_point_of_taking_mass_gets_none():
    # With t in the empty cell, the score 3/(0.6 + t) − 1/(0.2 − t) is zero at t = 0.
    assert both([[1, 0], [3, 0]], [0.2, 0.8], [0.8, 0.2]).table[0, 1] == 0


def test_a_row_of_probability_zero():
    table = both([[0, 0], [3, 1]], [0, 1], [0.5, 0.5]).table
    assert table == pytest.approx(np.array([[0, 0], [0.5, 0.5]]))


@pytest.mark.parametrize(
    ("n", "risk", "error"),
    [(10, 0.38496, 0.00133), (50, 0.09582, 0.00049), (285, 0.015749, 0.000079)],
)
def test_risk_under_both_margins_matches_an_independent_simulation(n, risk, error):
    ours = ff.kl_risk(BREAST, n, known="both", rng=1)
    assert ours.method == "simulation"
    assert ours.standard_error < error  # control variates
    assert abs(ours.value - risk) < 4 * np.hypot(error, ours.standard_error)


@pytest.mark.parametrize(
    ("table", "dimension"),
    [(BREAST, 8), ([[1, 2, 0, 0], [3, 1, 0, 0], [0, 0, 2, 2], [0, 0, 1, 3]], 2)],
)
def test_risk_under_both_margins_tends_to_its_first_order_term(table, dimension):
    first = ff.kl_risk(table, 10**5, known="both", method="expansion")
    assert (first.value, first.method) == (dimension / 2e5, "first-order")
    simulated = ff.kl_risk(table, 10**5, known="both", rng=2)
    assert abs(simulated.value - first.value) < 4 * simulated.standard_error
