import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from fourfold.core.arguments import floats
from fourfold.core.errors import ArgumentError
from fourfold.core.frames import aligned, checked_frame, suspected_codes

SCORES, AGES = [*range(11)] * 3, [*range(18, 81)]


@pytest.mark.parametrize(
    ("real", "codes"),
    [
        (SCORES, [98, 99]),
        (SCORES, [-9]),
        (AGES, [888, 999]),
        (AGES, [-1]),
        (AGES, [99, 99, 99]),
        ([*range(101)], [-99]),
        ([0, 10**6, *range(500, 520)], [-9]),
        ([1, 2, 3, 4, 5] * 4, [8, 8, 8, 9, 9, 9]),
        ([36.5, 37.1, 38], [99.9]),
        ([0, 1], [9]),
        ([1, 2, 3, 4, 5] * 5, [8, 9]),
        ([1, 2, 3, 4, 5, 6, 7] * 5, [9]),
        (AGES, [-2, -3, -7]),
        (AGES, [995, -888.8]),
        ([1, 2] * 40 + [3] * 9 + [4, 5, 9], []),
        ([-4, 0, 4, 8, 12] * 9, []),
        ([-5, 5] * 9, []),
        ([*range(18, 100)], []),
        ([0, 1, 2, 3] * 9 + [9], []),
        ([0, 1, 2, 4, 8] * 9, []),
        ([*range(-9, 10)] * 3, []),
    ],
)
def test_codes_are_told_from_real_values(real, codes):
    values = np.array([*real, np.nan, *codes])
    assert list(values[suspected_codes(values)]) == codes


def test_ordinary_data_seldom_look_coded():
    rng = np.random.default_rng(0)
    draws = [
        lambda n: rng.normal(70, 15, n).round(),
        lambda n: rng.poisson(2, n),
        lambda n: rng.lognormal(3, 1, n).round(),
        lambda n: rng.normal(3, 4, n).round(),
    ]
    alarms = [suspected_codes(1.0 * f(n)).any() for f in draws for n in [15, 50, 500] * 50]
    assert np.mean(alarms) < 0.01


def test_a_frame_with_codes():
    frame = pd.DataFrame({"x": [*SCORES, 98, 99]})
    for missing in (None, {"x": 99}):
        with pytest.raises(ArgumentError, match="holds 98"):
            checked_frame(frame, ["x"], missing=missing)
    assert checked_frame(frame, ["x"], missing={"x": [98, 99]})["x"].mean() == 5
    assert checked_frame(frame, ["x"], missing={"x": [99, "NA"]})["x"].max() == 98
    assert frame["x"].max() == 99
    single = pd.DataFrame({"x": np.float32([36.5, 37.5, 99.9])})
    assert checked_frame(single, ["x"], missing={"x": 99.9})["x"].mean() == 37


@pytest.mark.parametrize(
    "values",
    [
        ["70 kg", "81 kg"],
        ["45%", "5%"],
        [7, 8, "<5"],
        [1, 2, "NULL"],
        [1.5, 2.5, "–"],
        ["USD 10", "USD 20"],
        [*range(30), *(f"see note {letter}" for letter in "abcdefghijkl")],
    ],
)
def test_numbers_with_stray_text_make_no_factor(values):
    frame = pd.DataFrame({"x": values})
    with pytest.raises(ArgumentError, match="looks like numbers"):
        checked_frame(frame, ["x"])
    assert list(checked_frame(frame, ["x"], factors=["x"])["x"]) == values


def test_text_is_numbers_once_its_codes_are_gone():
    frame = pd.DataFrame({"x": ["1", "2.5", "#N/A"], "g": ["a", "b", "unknown"]})
    found = checked_frame(frame, ["x", "g"], missing={"x": "#N/A"})
    assert_array_equal(found["x"], [1, 2.5, np.nan])
    assert found["g"].equals(frame["g"])


def test_masks_and_indexes():
    y = pd.Series([1, 0, 0], index=[5, 6, 7])
    masked = np.ma.array([1, 0, 1], mask=[0, 0, 1])
    _, weights, other, none = aligned(y=y, weights=(y + 1)[::-1], other=masked, none=None)
    assert list(weights) == [2, 1, 1] and none is None
    assert_array_equal(other, [1, 0, np.nan])
    assert_array_equal(floats("x", masked), other)
    with pytest.raises(ArgumentError, match="different indexes"):
        aligned(y=y, weights=pd.Series([1, 2, 3]))
