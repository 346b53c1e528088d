"""The paper's account of every row of the data, and of each choice made in reading it."""

import pandas as pd

from fourfold.core.formatting import count, listed

MOST_NAMED = 6  # values of one meaning; coding.csv has them all

_FATES = {  # what one row did, and what several did
    "title row": ("stands above the table", "stand above the table"),
    "empty row": ("is empty", "are empty"),
    "note row": ("is a note", "are notes"),
    "totals row": ("holds totals", "hold totals"),
}
_RECODERS = {"study": "the study recodes as missing", "file": "the file declares missing"}
_NOT_LABELS = ["missing", "event", "nonevent", "where", "absent", "withheld", "set aside"]


def describe_rows(coding: pd.DataFrame) -> str:
    """Plain sentences on what became of each row, from coding.csv with its blanks as ""."""
    coding = coding.assign(
        rows=pd.to_numeric(coding["rows"]),
        records=pd.to_numeric(coding["records"]),
        name="“" + coding["label"].where(coding["label"] != "", coding["column"]) + "”",
    )
    # An analysis may read one file twice, so each reading starts at its own first line.
    starts = (coding["column"] == "") & (coding["meaning"] == "in the file")
    readings = []
    for _, reading in coding.groupby(starts.cumsum().to_numpy()):
        lines = reading[reading["column"] != ""].drop_duplicates(["column", "value", "meaning"])
        topics = (_criteria, _set_aside, _events, _missing, _labels)
        parts = [_rows(reading), *(topic(lines) for topic in topics)]
        readings.append(" ".join(sentence for part in parts for sentence in part))
    return " ".join(dict.fromkeys(readings))


def _with(lines: pd.DataFrame, meaning: str) -> pd.DataFrame:
    return lines[lines["meaning"] == meaning]


def _rows(reading: pd.DataFrame) -> list[str]:
    account = reading[reading["column"] == ""].set_index("meaning")
    rows = {meaning: int(number) for meaning, number in account["rows"].items()}
    total, used = rows.pop("in the file"), rows["used"]
    file = reading["file"].iloc[0]
    if total == used and len(rows) == 1:
        text = f"The one row of {file} is" if total == 1 else f"All {total:,} rows of {file} are"
        text += " used"
    else:
        fates = [
            f"{n:,} {_FATES.get(fate, (f'is {fate}', f'are {fate}'))[n != 1]}"
            for fate, n in rows.items()
        ]
        text = f"Of the {total:,} rows of {file}, {listed(fates)}"
    absent = int(_with(reading, "absent")["records"].sum())
    records = int(account.loc["used", "records"]) - absent
    if records != used:
        text += f", standing for {count(records, 'record')}"
    if not absent:
        return [f"{text}."]
    return [
        f"{text}.",
        f"{count(absent, 'subject')} with no row among these {'is' if absent == 1 else 'are'} "
        "kept, with a missing outcome.",
    ]


def _criteria(lines: pd.DataFrame) -> list[str]:
    criteria = list(_with(lines, "where").itertuples())
    stated = [
        f"{line.name} {line.value}" + (f" (which removes {line.rows:,.0f})" if criteria[1:] else "")
        for line in criteria
    ]
    return [f"A row is kept if {listed(stated, 'and then if')}."] if stated else []


def _set_aside(lines: pd.DataFrame) -> list[str]:
    kinds = [f"{line.value}, {line.rows:,.0f}" for line in _with(lines, "set aside").itertuples()]
    return [f"Some rows are not counted as observations: {'; '.join(kinds)}."] if kinds else []


def _values(lines: pd.DataFrame) -> list[str]:
    """Each value, quoted. Spellings that differ by case or spaces are named once."""
    spellings = lines["value"].str.strip()
    named = [f"“{value}”" for value in spellings[~spellings.str.casefold().duplicated()]]
    if len(named) > MOST_NAMED:
        named[MOST_NAMED - 1 :] = [count(len(named) - MOST_NAMED + 1, "other")]
    return named


def _events(lines: pd.DataFrame) -> list[str]:
    named = []
    for name, column in lines.groupby("name"):
        if events := _values(_with(column, "event")):
            nonevents = _values(_with(column, "nonevent"))
            merged = f" (against {listed(nonevents, 'or')})" if nonevents[1:] or events[1:] else ""
            named.append(f"{listed(events, 'or')} in {name}{merged if nonevents else ''}")
    return [f"The {'events are' if named[1:] else 'event is'} {listed(named)}."] if named else []


def _missing(lines: pd.DataFrame) -> list[str]:
    gaps = []
    for name, column in _with(lines, "missing").groupby("name", sort=False):
        codes = [
            f"{count(chosen['records'].sum())} with {listed(_values(chosen), 'or')}, which {verb}"
            for source, verb in _RECODERS.items()
            if (chosen := column[column["source"] == source])["records"].sum()
        ]
        if lacking := column["records"].sum():
            among = f" ({'; '.join(codes)})" if codes else ""
            gaps.append(f"{name} in {count(lacking, 'record')}{among}")
    return [f"Values are missing for {listed(gaps)}."] if gaps else []


def _labels(lines: pd.DataFrame) -> list[str]:
    labels = lines[~lines["meaning"].isin(_NOT_LABELS)]
    merged = labels[labels.duplicated(["column", "meaning"]) | (labels["meaning"] == "merged")]
    sentences = [
        f"In {line.name}, we withhold {line.value} with too few records to show."
        for line in _with(lines, "withheld").itertuples()
    ]
    if len(merged):
        names = listed(merged["name"].unique())
        sentences.append(f"Some spellings in {names} are read as one label; coding.csv lists them.")
    return sentences
