"""The searches, on functions whose answers are known."""

import math

import numpy as np
import pytest

from fourfold.core.roots import boundary, crossing, first_true_near


def test_bisection_finds_whole_numbers_exactly():
    wanted = np.array([0, 1, 7, 10**15 + 1, 10**16])
    found = boundary(lambda n: n >= wanted, np.full(5, -1), np.full(5, 2 * 10**15))
    assert found.tolist() == [0, 1, 7, 10**15 + 1, 2 * 10**15]


def test_bisection_of_real_numbers_ends_on_the_true_side():
    found = boundary(lambda x: x * x >= 2, np.zeros(2), np.array([-2.0, 2.0]))
    assert (found * found >= 2).all()
    assert found == pytest.approx([-math.sqrt(2), math.sqrt(2)], rel=1e-15)


def test_any_guess_gives_the_same_whole_number():
    wanted, guess = (each.ravel() for each in np.mgrid[-2:13, -2:13])
    low, high = np.zeros_like(wanted), np.full_like(wanted, 10)
    found = first_true_near(lambda n, rows: n >= wanted[rows], low, high, guess)
    assert (found == wanted.clip(0, 10)).all()


@pytest.mark.parametrize(
    ("start", "within", "end"),
    [(0, (-9, 9), 3), (5, (-9, 9), 3), (0, (-9, 2.9), math.inf), (5, (3.1, 9), -math.inf)],
)
def test_a_crossing_is_sought_only_within_its_range(start, within, end):
    assert crossing(lambda x: 9 - x * x, start, 0.1, within=within) == pytest.approx(end)
