from itertools import combinations_with_replacement, product
from math import inf

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from fourfold import FourfoldError, Missing, TwoArm, TwoArmGroups, TwoWay

SLOVENIA = [[1439, 78, 159], [16, 16, 32], [144, 54, 136]]
CONTRASTS = ["difference", "ratio", "odds-ratio"]
ALLOWED = [(0,), (1,), (0, 1)]


def completions(cells):
    """Every 2×2 table from (count, rows allowed, columns allowed). Row 2 is another group."""
    tables = {(0,) * 6}
    for count, rows, columns in cells:
        places = [2 * row + column for row in rows for column in columns]
        ways = [
            np.bincount(w, minlength=6) for w in combinations_with_replacement(places, count) if w
        ]
        tables = {tuple(table + way) for table in tables for way in ways} or tables
    return np.unique(np.array(list(tables))[:, :4], axis=0)


def two_way_completions(counts):
    return completions(
        (counts[i][j], ALLOWED[i], ALLOWED[j]) for i, j in product(range(3), repeat=2)
    )


def hull(tables, measure):
    a, b, c, d = tables.T
    top, bottom = {
        "joint": (a, a + b + c + d),
        "difference": (a * d - b * c, (a + b) * (c + d)),
        "ratio": (a * (c + d), c * (a + b)),
        "odds-ratio": (a * d, b * c),
    }[measure]
    with np.errstate(divide="ignore", invalid="ignore"):
        values = top / bottom
    return tuple(
        pick(np.where(np.isnan(values), undefined, values))
        for pick, undefined in [(min, 0), (max, inf)]
    )


def small_table(seed):
    rng = np.random.default_rng(seed)
    counts = rng.integers(0, [[7, 7, 2], [7, 7, 2], [2, 2, 7]]) * (rng.random((3, 3)) > 0.2)
    counts[[0, 1], rng.integers(0, 3, 2)] += 1
    return counts


def test_the_slovenian_survey():
    table = TwoWay(SLOVENIA)
    assert table.bounds() == approx([0.693828, 0.905497], abs=1e-6)
    assert table.point_estimate() == approx(0.928986, abs=1e-6)
    assert table.point_estimate(assume="mar") == approx(0.891959, abs=1e-6)
    assert np.ravel(table.row_bounds()) == approx(
        [0.771168, 0.960123, 0.062992, 0.953488], abs=1e-6
    )
    assert TwoWay(SLOVENIA, measure="difference").bounds() == approx(
        [-0.151909, 0.894151], abs=1e-6
    )
    assert TwoWay(SLOVENIA, measure="odds-ratio").bounds() == approx([0.240359, 332.208], rel=3e-6)


def test_bounds_are_the_hull_of_every_completion():
    for counts in map(small_table, range(60)):
        tables = two_way_completions(counts)
        for measure in ["joint", *CONTRASTS]:
            assert TwoWay(counts, measure=measure).bounds() == approx(hull(tables, measure)), counts
        shares = tables[:, ::2] / (tables[:, ::2] + tables[:, 1::2])
        assert (
            approx(np.stack([shares.min(0), shares.max(0)]))
            == np.array(TwoWay(counts).row_bounds()).T
        )


@pytest.mark.parametrize("measure", CONTRASTS)
def test_interval_is_the_hull_of_every_completion_s_interval(measure):
    wide = [[[20, 3, 0], [2, 9, 0], [0, 0, 25]], [[3, 1, 0], [1, 30, 0], [0, 0, 20]]]
    for counts in [*map(small_table, range(8)), *wide]:
        tables = two_way_completions(counts)
        treated, control = (np.column_stack([arm, 0 * arm[:, 0]]) for arm in np.hsplit(tables, 2))
        each = TwoArmGroups(treated, control, measure=measure).to_frame()
        expected = each.interval_low.min(), each.interval_high.max()
        assert TwoWay(counts, measure=measure).confidence_interval() == approx(expected), counts


def test_groups_bounds_are_the_hull_of_every_placement():
    rng = np.random.default_rng(5)
    rows = {
        "treated": (0,),
        "control": (1,),
        "maybe_treated": (0, 2),
        "maybe_control": (1, 2),
        "either": (0, 1, 2),
    }
    for _ in range(15):
        counts = {
            name: rng.integers(0, [4, 4, 2] if len(r) == 1 else 2, 3) for name, r in rows.items()
        }
        for name in ("treated", "control"):
            counts[name][rng.integers(3)] += 1
        tables = completions(
            (counts[name][j], rows[name], ALLOWED[j]) for name in rows for j in range(3)
        )
        for measure in CONTRASTS:
            found = TwoArmGroups(**{k: [v] for k, v in counts.items()}, measure=measure).to_frame()
            assert (found.bounds_low[0], found.bounds_high[0]) == approx(hull(tables, measure))


@pytest.mark.parametrize("measure", CONTRASTS)
def test_with_every_row_known_it_is_a_two_arm_trial(measure):
    arms = (29, 18, 22), (20, 14, 34)
    table, trial = TwoWay([*arms, (0, 0, 0)], measure=measure), TwoArm(*arms, measure=measure)
    for method in trial.interval_methods:
        assert table.confidence_interval(method=method) == approx(
            trial.confidence_interval(method=method)
        )
    assert table.point_estimate(assume="mar") == approx(trial.point_estimate())
    assert table.level_set(h=0.1) == approx(trial.level_set(h=0.1, method="normal"))


def test_the_joint_share_has_the_exact_curve_of_a_missing_outcome():
    table, same = TwoWay([[5, 3, 2], [1, 4, 2], [1, 2, 3]]), Missing(5, 12, 6)
    assert table.assurance(h=0.1) == same.assurance(h=0.1)
    assert table.confidence_interval(method="shortest") == same.confidence_interval(
        method="shortest"
    )


@pytest.mark.parametrize("measure", CONTRASTS)
def test_normal_curve_of_a_contrast_is_near_the_bootstrap(measure):
    table = TwoWay(np.multiply(SLOVENIA, 10), measure=measure)
    theta = [end for alpha in (0.2, 0.8) for end in table.level_set(alpha=alpha)]
    assert table.corroboration(theta, method="bootstrap", rng=1) == approx(
        [0.2, 0.2, 0.8, 0.8], abs=0.03
    )


def em(counts, steps):
    counts, shares = np.array(counts, float), np.full((2, 2), 0.25)
    for _ in range(steps):
        filled = counts[:2, :2] + counts[2, 2] * shares
        filled += counts[:2, 2:] * shares / shares.sum(axis=1, keepdims=True)
        filled += counts[2:, :2] * shares / shares.sum(axis=0, keepdims=True).clip(1e-300)
        shares = filled / counts.sum()
    return shares


def test_mar_estimate_is_the_limit_of_em():
    for counts in map(small_table, range(25)):
        if (found := TwoWay(counts).point_estimate(assume="mar")) is None:
            assert not counts[:2, :2].any(axis=1).all()
        else:
            assert found == approx(em(counts, 400)[0, 0], abs=2e-3), counts
    # Where one variable is always seen there is a closed form, which EM would take long to reach.
    sparse = TwoWay([[3, 1, 10**8 - 4], [1, 1, 10**8 - 2], [0, 0, 10**8]])
    assert sparse.point_estimate(assume="mar") == approx(0.375, abs=1e-6)
    assert (
        TwoWay([[5, 0, 3], [2, 2, 1], [0, 0, 0]], measure="odds-ratio").point_estimate(assume="mar")
        == inf
    )


def test_the_interval_of_a_difference_holds_its_level_over_every_sample():
    # A lower limit sees five counts: each row's events and nonevents, and the wholly unknown.
    n = 9
    cells = np.array(
        [np.bincount(c, minlength=5) for c in combinations_with_replacement(range(5), n)]
    )
    a, b, c, d, free = cells.T
    arms = np.column_stack([a, b, 0 * a]), np.column_stack([c, d, 0 * a])
    limits = TwoArmGroups(*arms, either=np.outer(free, [0, 0, 1])).to_frame().interval_low
    for law in np.random.default_rng(2).dirichlet(np.ones(5), 60):
        split = np.linspace(0, law[4], 201)
        truth = (law[0] / (law[:2].sum() + split) + law[3] / (law[2:].sum() - split) - 1).min()
        assert stats.multinomial.pmf(cells, n, law) @ (limits > truth) <= 0.025


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: TwoWay([[1, 2], [3, 4]]), r"shape \(3, 3\)"),
        (lambda: TwoWay(np.zeros((3, 3))), "must total from 1"),
        (lambda: TwoWay(np.full((3, 3), 0.5)), "whole number"),
        (lambda: TwoWay(np.diag([1, 0, 1]), measure="ratio"), "each of the two rows"),
        (lambda: TwoWay(SLOVENIA).point_estimate(assume="mnar"), "assume"),
        (lambda: TwoWay(SLOVENIA, measure="ratio").corroboration(1, method="exact"), "method"),
        (lambda: TwoArmGroups([[1, 2, 3]], [[1, 2]]), "control must have three counts"),
        (lambda: TwoArmGroups([[1, 2, 3]], [[0, 0, 0]]), "both arms"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(FourfoldError, match=message):
        call()
