import numpy as np
import pytest

from fourfold.inputs.records import read_records
from fourfold.inputs.vocabulary import Binary, Data


@pytest.fixture
def read(tmp_path):
    """Read `content` as a file; with None, read the file that the test wrote."""

    def read(content, wanted=("y",), /, *, file="t.csv", numbers=(), **settings):
        if content is not None:
            (tmp_path / file).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_records(Data(file=file, **settings), tmp_path, wanted, numbers=numbers)

    return read


@pytest.fixture
def tally():
    """Events, nonevents and missing values of column y."""

    def tally(records, **spec):
        y = records.binary(Binary(column="y", **spec))
        return tuple(int(records.counts[rows].sum()) for rows in (y == 1, y == 0, np.isnan(y)))

    return tally


@pytest.fixture
def account():
    def account(records):
        rows = records.coding().query("column == ''")
        return dict(zip(rows["meaning"], rows["rows"], strict=True))

    return account
