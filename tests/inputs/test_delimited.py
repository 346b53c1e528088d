import csv
import io

import numpy as np
import pytest

from fourfold.core.errors import DataError
from fourfold.inputs import grid
from fourfold.inputs.formats import delimited
from fourfold.inputs.formats.source import MAX_BYTES

CLEAN = "id,y,site\n1,yes,Zürich\n2,no,Köln\n3,,Köln\n4,yes,Zürich\n"
BODY = CLEAN.partition("\n")[2]


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.replace(",", mark) for mark in ",;\t| "),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n", "\n\n", ",\n", "\n , \n")),
        *(CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "cp1252")),
        b"\xfe\xff" + CLEAN.encode("utf-16-be"),
        CLEAN.rstrip(),
        CLEAN.replace(",", " , "),
        CLEAN.replace("id,y,site", " ID, Y ,Site"),
        CLEAN.replace("site\n", "site,\n"),
        "id,y,site\n" + BODY.replace("\n", ",\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Trial 7, final data\n\n" + CLEAN,
        "y,,\n,,\n" + CLEAN,
        CLEAN + "\nExported from the registry\n",
        CLEAN + "Source: the registry,,\n",
        CLEAN + ",,\nExported from the registry,,\n",
        CLEAN + "Total,,\n",
        CLEAN.replace("3,,", '"3,\n""b""",,'),
        CLEAN.replace("3,,", "5'10\",,"),
        "".join("'" + line.replace(",", "','") + "'\n" for line in CLEAN.splitlines()),
        "% a\n@relation t\n@attribute id real\n@attribute 'y' {yes,no}\n@ATTRIBUTE site string\n"
        "@data\n% b\n" + BODY.replace(",,", ",?,") + "%\n",
    ],
)
def test_a_file_saved_another_way_reads_the_same(read, tally, content):
    records = read(content, ["y", "site"])
    assert tally(records) == (2, 1, 1)
    assert list(records.labels("site")) == ["Zürich", "Köln", "Köln", "Zürich"]


@pytest.mark.parametrize("above", ["", "Trial\n\n", "ID,Y,site\n", "Data of the trial,,\n"])
def test_names_from_the_study(read, tally, above):
    assert tally(read(above + BODY, columns=["id", "y", "site"])) == (2, 1, 1)


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16-le", "koi8-r"])
def test_a_named_encoding(read, encoding):
    assert list(read("y\nда\n".encode(encoding), encoding=encoding).labels("y")) == ["да"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_down_the_file(read, encoding):
    records = read(("y\n" + "a\n" * 300_000 + "é ±€\n").encode(encoding))
    assert records.labels("y")[-1] == "é ±€"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("id,y\n", "no rows"),
        ("y\n\n\n", "no rows"),
        (CLEAN + "5,yes\n", "row 6 has 2 cells where 3"),
        (CLEAN + "5\n", "row 6 has 1 cell where 3"),
        ("arm,y\nusual care only,1\nusual care only\n", "row 3 has 1 cell"),
        (CLEAN + "5,yes,a,b\n", "row 6 has 4 cells"),
        (CLEAN.replace("2,no,", '2,no,"'), "opens in row 3"),
        (CLEAN.replace(",Köln", ',"Köln'), "opens in row 3"),
        (CLEAN.replace("2,no", '2,"no'), "opens in row 3"),
        (CLEAN.replace("2,no", '"2,no'), "opens in row 3"),
        (CLEAN + '5,no,"Bern', "opens in row 6"),
        (CLEAN.replace("Köln", '"'), "opens in row 3 and takes in lines"),
        ('y,note\n1,"said no\n0,fine\n1,height 5"\n', "opens in row 2 and takes in lines"),
        (CLEAN + CLEAN, "row 6 repeats the header"),
        ("id,y,age\nNumber,Region,Your age\n1,n,30\n2,s,41\n", "row 2 has only words"),
        ("y,Y ,y\n1,0,1\n", "columns 1, 3 are all named"),
        (BODY, "no header"),
        (bytes(range(256)), "not text"),
        ("id,y,age\n,,(years)\n1,1,30\n2,0,41\n", "row 2 has only words"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(DataError, match=f"^t.csv.*{message}"):
        read(content)


def test_a_first_record_of_words_is_no_second_header(read):
    for words in ("unknown,refused", "withdrew,withdrew"):
        assert len(read(f"y,age,weight\nyes,{words}\nno,30,70\nno,41,82\n")) == 3


def test_an_unknown_column_suggests_the_nearest(read):
    with pytest.raises(DataError, match="Did you mean 'outcome'"):
        read("A title\nid,outcome\n1,0\n", ["outcom"])


def test_mistaken_settings(read):
    with pytest.raises(DataError, match="No such file"):
        read(None)
    with pytest.raises(DataError, match="no encoding 'klingon'"):
        read(CLEAN, encoding="klingon")
    with pytest.raises(DataError, match="no workbook"):
        read(CLEAN, sheet="data")


def test_size_limits(read, tmp_path, monkeypatch):
    with (tmp_path / "t.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(DataError, match="limit of 4,000,000,000 bytes"):
        read(None)
    monkeypatch.setattr(grid, "MAX_ROWS", 3)
    with pytest.raises(DataError, match="limit of 3 rows"):
        read(CLEAN)


@pytest.mark.parametrize(
    ("content", "counts"),
    [
        ("y\n1\n\n0\n", (1, 1, 1)),
        ("y\n\n1\n  \n0", (1, 1, 2)),
        ('y\n1\n0\n""\n', (1, 1, 1)),
        ("y\n1\nNA\n0\n\n\n", (1, 1, 1)),
        ("Trial 7, final\n\ny\n1\n0\n", (1, 1, 0)),
        ("y\n1,0\n0,0\n", (1, 1, 0)),
    ],
)
def test_one_column(read, tally, content, counts):
    assert tally(read(content)) == counts


@pytest.mark.parametrize("content", ["y\n1\n\n0\n\n", "y\n1\n\nNA\n0\n", "y\n\n1\n\n0\n\n1\n"])
def test_doubtful_blank_lines_in_one_column_are_refused(read, content):
    with pytest.raises(DataError, match="blank rows"):
        read(content)


def test_rows_keep_the_files_numbers_across_batches(read, tally, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 128)
    records = read("Title\nid,y\n" + '"a\nb",1\n\n   \n' * 50 + "9,maybe\n")
    with pytest.raises(DataError, match=r"'maybe' \(row 153\)"):
        tally(records)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("block", [40, 41, 64])
def test_a_block_may_end_anywhere(read, tally, account, monkeypatch, end, encoding, block):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", block)
    text = "note,y\n" + 'a,1\n"b\nc",0\n' * 70 + ",\né,sí\nd,\n\n"
    records = read(text.replace("\n", end).encode(encoding))
    assert tally(records, event=[1, "sí"]) == (71, 70, 1)
    assert account(records) == {"in the file": 144, "empty row": 2, "used": 142}


def test_a_row_filled_only_in_its_last_column_is_a_record(read, tally, account, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 128)
    records = read("a,y,b,c\n" + "1,1,1,1\n" * 200 + ",,,x\n,,,\n1,,,\n" * 100 + "1,0,1,1\n")
    assert tally(records) == (200, 1, 200)
    assert account(records) == {"in the file": 501, "empty row": 100, "used": 401}


@pytest.mark.parametrize("encoding", ["hex", "rot13", "no such"])
def test_what_is_no_encoding(read, encoding):
    with pytest.raises(DataError, match="there is no encoding"):
        read(CLEAN, encoding=encoding)


@pytest.mark.parametrize("seed", range(20))
def test_whatever_the_csv_module_writes_is_read_back(read, tally, account, monkeypatch, seed):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 256)
    rng = np.random.default_rng(seed)
    y = rng.choice(["yes", "no", ""], 150)
    text = io.StringIO()
    writer = csv.writer(text, delimiter=",;\t|"[seed % 4], quoting=int(rng.integers(2)))
    writer.writerow(["note", "y", "id"])
    for index, value in enumerate(y):
        writer.writerow(["".join(rng.choice(list("ab ,;\t|'\"\né"), 5)), value, index])
    records = read(text.getvalue())
    assert tally(records) == tuple((y == value).sum() for value in ("yes", "no", ""))
    assert account(records) == {"in the file": 150, "used": 150}
