from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from fourfold.core.errors import DataError
from fourfold.inputs.formats import delimited


@pytest.fixture(params=[(), ("y",)], ids=["held as text", "held as numbers"])
def read(read, request):
    return partial(read, numbers=request.param)


def column(*values, separator="\t"):
    return f"id{separator}y\n" + "".join(f"p{i}{separator}{v}\n" for i, v in enumerate(values))


@pytest.mark.parametrize(
    ("values", "numbers"),
    [
        (["1.5", "-2", "+3", "1e-3", ".5", "−4", " 7 "], [1.5, -2, 3, 0.001, 0.5, -4, 7]),
        (["1,5", "1,234", "-0,25", "1,5E2"], [1.5, 1.234, -0.25, 150]),
        (["1,234", "2.5"], [1234, 2.5]),
        (["1.234", "2,5"], [1234, 2.5]),
        (["1.000 ", " 2.000", "2,5"], [1000, 2000, 2.5]),
        (["1,2e1", "1,234", "1,", "22", "3"], [12, 1.234, 1, 22, 3]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["1,234", "1,234,567", "1,000.125"], [1234, 1234567, 1000.125]),
        (["1.234,5", "2,345", "1 234,5", "1'234"], [1234.5, 2.345, 1234.5, 1234]),
        (["1", "-99.0", "?", "refused", ""], [1, np.nan, np.nan, np.nan, np.nan]),
    ],
)
def test_numbers(read, values, numbers):
    found = read(column(*values)).numbers("y", missing=[-99, "Refused"], allow_missing=True)
    assert_array_equal(found, numbers)


@pytest.mark.parametrize("mark", ".,")
def test_many_numbers_are_read_to_the_last_bit(read, mark):
    numbers = np.random.default_rng(0).lognormal(0, 9, 70_000)
    numbers[::7] = np.nan
    records = read(column(*(str(number).replace(".", mark) for number in numbers.tolist())))
    assert_array_equal(records.numbers("y", allow_missing=True), numbers)


@pytest.mark.parametrize("value", ["inf", "1e999", "1-2", "--1", "12%", "1,23,4", "-", "0x10"])
def test_what_is_no_number(read, value):
    with pytest.raises(DataError, match=r"row 3.*not a number"):
        read(column("1", value)).numbers("y", allow_missing=True)


@pytest.mark.parametrize(
    ("value", "point", "comma"), [("1,234", 1234, 1.234), ("1.234", 1.234, 1234)]
)
def test_an_ambiguous_number_needs_the_decimal_mark(read, value, point, comma):
    content = column("12", value, separator=";")
    with pytest.raises(DataError, match=r"ambiguous.*`decimal`"):
        read(content).numbers("y")
    assert read(content, decimal=".").numbers("y")[1] == point
    assert read(content, decimal=",").numbers("y")[1] == comma


@pytest.mark.parametrize("block", [64, 1 << 20])
def test_the_last_value_can_settle_the_first(read, monkeypatch, block):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", block)
    found = read(column("1.234", *range(500), "2,5")).numbers("y")
    assert_array_equal(found, [1234, *range(500), 2.5])


def test_a_first_comma_far_down_the_column(read):
    found = read(column("1.234", *range(1500), "2,5")).numbers("y")
    assert_array_equal(found, [1234, *range(1500), 2.5])


def test_a_value_does_not_change_with_the_rows_that_are_kept(read):
    content = column("1.234", "2,5")
    assert read(content, where={"id": "p0"}).numbers("y") == read(content).numbers("y")[:1] == 1234


def test_rows_left_out_may_use_the_other_mark(read):
    records = read(column("1,234", "2,5", "2.5"), where={"id": ["p0", "p1"]})
    assert_array_equal(records.numbers("y"), [1.234, 2.5])


def test_a_refusal_quotes_the_file_after_rows_were_set_aside(read, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 128)
    rows = "a;1,5\n\nb;NA\n;\n" * 50 + "a;-2,50\na;3\n\nSource: a survey\n"
    records = read("Title\ng;y\n" + rows, where={"g": "a"})
    with pytest.raises(DataError, match=r"'-2,50' \(row 203\): is negative"):
        records.refuse(records.numbers("y") < 0, "y", "is negative", "Correct it.")


def test_typed_numbers_keep_every_bit_and_infinity_is_none(read, tmp_path):
    numbers = np.random.default_rng(0).lognormal(0, 9, 100)
    pd.DataFrame({"id": 1, "y": [*numbers, None]}).to_parquet(tmp_path / "t.parquet")
    found = read(None, file="t.parquet").numbers("y", allow_missing=True)
    assert_array_equal(found, [*numbers, np.nan])
    pd.DataFrame({"id": 1, "y": [1.5, np.inf]}).to_parquet(tmp_path / "t.parquet")
    with pytest.raises(DataError, match=r"'inf' \(row 2\): is not a number"):
        read(None, file="t.parquet").numbers("y")
