import pytest

from fourfold.core.errors import DataError
from fourfold.inputs.vocabulary import Counts

COUNTS = "y,n\nyes,32\nno,54\n,24\n"
ARMS = "arm,y,n\na,yes,3\na,no,4\n{}b,yes,5\nb,no,7\n{}"
ACROSS = "trial,e,f\nA,10,21\nB,12,33\nC,1,5\n"


@pytest.mark.parametrize("label", ["Total", " TOTAL:", "Grand total", "All", "Summe", ""])
def test_a_total_under_counts(read, tally, account, label):
    records = read(f"{COUNTS}{label},110\n", count="n")
    assert tally(records) == (32, 54, 24)
    assert account(records) == {"in the file": 4, "totals row": 1, "used": 3}


@pytest.mark.parametrize(
    ("middle", "end"),
    [
        ("", "Total,,19\n"),
        ("", ",,19\n"),
        ("", "\nTotal,,19\n\nSource: a registry\n"),
        ("a,Total,7\n", "b,Total,12\nTotal,,19\n"),
        ("a total,,7\n", "b total,,12\nGrand total,,19\n"),
        ("", "Total,yes,8\nTotal,no,11\n"),
    ],
)
def test_subtotals_and_margins_with_their_labels_in_a_column_not_used(read, tally, middle, end):
    assert tally(read(ARMS.format(middle, end), count="n")) == (8, 11, 0)


@pytest.mark.parametrize("label", ["Total", "All trials", "Total (3 trials)", ""])
def test_a_total_under_counts_across_columns(read, label):
    spec = Counts(events="e", nonevents="f")
    records = read(f"{ACROSS}{label},23,59\n", spec.columns)
    assert records.across(spec).tolist() == [[10, 21, 0], [12, 33, 0], [1, 5, 0]]


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("trial,e,f\nA,10,21\nTotal,10,21\n", 1),
        ("trial,e,f\nA,10,0\nB,0,21\nTotal,10,21\n", 2),
        ("trial,e,f\nTotal,22,54\nA,10,21\nB,12,33\n", 2),
        ("id,e,f\n1,1,0\n2,0,1\n3,1,0\nTotal,2,1\n", 3),
    ],
)
def test_totals_of_few_rows(read, content, rows):
    assert len(read(content, ["e", "f"])) == rows


def test_a_total_with_marked_thousands(read):
    assert len(read("y;n\nyes;600\nno;700\nTotal;1.300\n", count="n")) == 2


@pytest.mark.parametrize("last", ["Total,24,60", "合計,23,59"])
def test_a_doubtful_total_is_refused(read, last):
    with pytest.raises(DataError, match=r"row 5 is .*sum"):
        read(f"{ACROSS}{last}\n", ["e", "f"])


def test_half_missing_is_no_total(read, tally):
    assert tally(read("y,n\nyes,36\nno,64\n,100\n", count="n")) == (36, 64, 100)
    assert tally(read("y,n,note\nyes,9,\nno,4,\n,13,\n", count="n")) == (9, 4, 13)
    with pytest.raises(DataError, match="row 5 has no label"):
        read("y,n\nyes,9\nno,4\nyes,1\n,14\n", count="n")


def test_a_group_called_total_is_data(read, tally):
    counts = "hip,y,n\npartial,1,3\npartial,0,4\ntotal,1,3\ntotal,0,9\n"
    assert tally(read(counts, count="n")) == (6, 13, 0)
    assert tally(read("hip,y\npartial,1\ntotal,0\npartial,0\ntotal,1\n")) == (2, 2, 0)
    assert tally(read("hip,y\npartial,1\npartial,0\ntotal,1\ntotal,\n")) == (2, 1, 1)


def people(first="id", ids=range(1, 13)):
    return f"{first},y,age\n" + "".join(f"{each},{k % 2},{20 + k}\n" for k, each in enumerate(ids))


@pytest.mark.parametrize("first", ["id", "row"])
@pytest.mark.parametrize("foot", ["Mean,0.5,25.5\n", ",,\nAverage,,25.5\nSD,,3.6\n", "N = 12,,\n"])
def test_summaries_under_numbered_records(read, tally, account, first, foot):
    records = read(people(first) + foot)
    assert tally(records) == (6, 6, 0)
    assert account(records)["totals row"] == 1 + ("SD" in foot)


@pytest.mark.parametrize(
    "content",
    [
        people() + ",,\n,1,25.5\n",
        people() + ",,9 = refused\n",
        people("patient", [*"ABCDEFGHIJKL"]) + "Max,1,50\n",
    ],
)
def test_last_rows_that_may_be_no_ones(read, content):
    with pytest.raises(DataError, match=r"rows from 1[45] on lack the id.*`totals: false`"):
        read(content)
    assert [len(read(content, totals=given)) for given in (True, False)] == [12, 13]


def test_a_last_patient_with_no_id_and_a_rating_of_average_are_data(read):
    assert len(read(people() + ",1,50\n")) == 13
    assert len(read("y,n\nawful,1\npoor,2\nfair,4\ngood,3\nfine,5\naverage,6\n", count="n")) == 6


def test_a_total_under_many_records(read, tally):
    assert tally(read("id,y\n" + "7,1\n8,0\n" * 15_000 + "Total,15000\n")) == (15_000, 15_000, 0)
