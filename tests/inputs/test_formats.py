import gzip

import pandas as pd
import pyreadstat
import pytest
import rdata

from fourfold.core.errors import DataError

FRAME = pd.DataFrame({"y": [1, 0, None], "town": ["Zürich", "Köln", "Köln"]})
# What R's saveRDS(ascii = TRUE) wrote for data.frame(y = c(1L, 0L, NA), g = factor(…), day = …).
RDS = (
    "A 3 263427 197888 5 UTF-8 787 3 13 3 1 0 NA 781 3 1 2 1 1026 1 262153 6 levels 16 2 262153 1 "
    "a 262153 1 b 1026 1 262153 5 class 16 1 262153 6 factor 254 782 3 18263 18263 18263 1026 767 "
    "16 1 262153 4 Date 254 1026 1 262153 5 names 16 3 262153 1 y 262153 1 g 262153 3 day 1026 767 "
    "16 1 262153 10 data.frame 1026 1 262153 9 row.names 13 2 NA -3 254 "
).replace(" ", "\n")


def test_compressed_text(read, tally):
    content = gzip.compress(FRAME.to_csv(index=False).encode("cp1252"))
    records = read(content, ["y", "town"], file="t.csv.gz")
    assert tally(records) == (1, 1, 1) and records.labels("town")[0] == "Zürich"
    assert tally(read(content, file="U.CSV.GZ")) == (1, 1, 1)
    with pytest.raises(DataError, match="cannot be read"):
        read(content[:-12], file="t.csv.gz")


def test_a_portable_spss_file(read, tally, tmp_path):
    pyreadstat.write_por(FRAME.assign(town="Leeds"), str(tmp_path / "t.por"))
    assert tally(read(None, file="t.por")) == (1, 1, 1)


def test_an_rds_file(read, tally):
    records = read(RDS, ["y", "g"], file="t.rds", where={"day": "2020-01-02"})
    assert tally(records) == (1, 1, 1) and list(records.labels("g")) == ["a", "b", "a"]


def test_an_rdata_file_of_several_objects(read, tally, tmp_path):
    rdata.write_rda(tmp_path / "t.RData", {"all": FRAME[["y"]], "two": FRAME[["y"]][:2], "a": 1})
    with pytest.raises(DataError, match="any of 'all', 'two'"):
        read(None, file="t.RData")
    assert tally(read(None, file="t.RData", sheet="all")) == (1, 1, 1)


@pytest.mark.parametrize(
    "content",
    [
        '"note" "y"\n"1" "a \\"b\\" c" 1\n"2" "d e" 0\n"7" NA NA\n',
        "id\ty\n1\t11\t1\n2\t12\t0\n3\t13\tNA\n",
        '"y"\n"1" 1\n"2" 0\n"3" NA\n',
    ],
)
def test_what_r_writes_with_row_names(read, tally, content):
    assert tally(read(content)) == (1, 1, 1)


@pytest.mark.parametrize("mark", ",\t")
def test_a_header_that_lost_its_last_name_is_not_shifted(read, mark):
    with pytest.raises(DataError, match="3 cells where 2"):
        read("id,y\n1,1,0\n2,0,0\n3,1,1\n".replace(",", mark))


def transport(frame, name, folder):
    pyreadstat.write_xport(frame, str(folder / "t.xpt"), table_name=name, file_format_version=5)
    return (folder / "t.xpt").read_bytes()


def test_a_transport_file_in_either_encoding(read, tmp_path):
    content = transport(FRAME, "ONE", tmp_path)
    latin = content.replace("ürich".encode(), b"\xfcrich ").replace("öln".encode(), b"\xf6ln ")
    for each in (content, latin):
        assert list(read(each, ["town"], file="t.xpt").labels("town")) == list(FRAME["town"])


def test_a_transport_file_of_several_data_sets(read, tally, tmp_path):
    content = transport(FRAME, "ONE", tmp_path) + transport(FRAME[["y"]][:2], "TWO", tmp_path)[240:]
    with pytest.raises(DataError, match="any of 'ONE', 'TWO'"):
        read(content, file="t.xpt")
    assert tally(read(content, ["y", "town"], file="t.xpt")) == (1, 1, 1)
    assert tally(read(content, file="t.xpt", sheet="two")) == (1, 1, 0)


def test_a_parquet_folder_with_exotic_columns(read, tally, tmp_path):
    exotic = FRAME.assign(
        tags=[[1], [], [2]], box=[{"a": 1}] * 3, span=pd.Interval(0, 1), month=pd.Period("2020-01")
    )
    exotic.to_parquet(tmp_path / "parts", partition_cols=["town"])
    assert tally(read(None, file="parts")) == (1, 1, 1)
    assert tally(read(None, file="parts", where={"town": "Köln"})) == (0, 1, 1)


@pytest.mark.parametrize("file", ["t.json", "t.feather", "t.zip", "t.sav.gz"])
def test_another_format_is_named(read, file):
    with pytest.raises(DataError, match=rf"format \({file[1:]}\) is unsupported"):
        read("y\n1\n", file=file)
