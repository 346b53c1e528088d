"""The paper's account of every row of the data."""

import pandas as pd

from fourfold.core.formatting import count, listed

_SET_ASIDE = {  # what one row did, and what several did
    "title row": ("stands above the table", "stand above the table"),
    "empty row": ("is empty", "are empty"),
    "note row": ("is a note", "are notes"),
    "totals row": ("holds totals", "hold totals"),
    "filtered out": ("is filtered out", "are filtered out"),
    "used": ("is used", "are used"),
}


def describe_rows(coding: pd.DataFrame) -> str:
    """Plain sentences on what became of each row, from coding.csv with its blanks as ""."""
    # An analysis may read one file twice, so each reading starts at its own first line.
    starts = (coding["column"] == "") & (coding["meaning"] == "in the file")
    readings = [_describe(reading) for _, reading in coding.groupby(starts.cumsum().to_numpy())]
    return " ".join(readings)


def _describe(coding: pd.DataFrame) -> str:
    account = coding[coding["column"] == ""].set_index("meaning")
    rows = {meaning: int(number) for meaning, number in account["rows"].items()}
    total, used = rows.pop("in the file"), rows["used"]
    records = int(float(account.loc["used", "records"]))
    file = coding["file"].iloc[0]
    if total == used:
        text = f"{'The one row' if total == 1 else f'All {total:,} rows'} of {file} "
        text += _SET_ASIDE["used"][total != 1]
    else:
        fates = [f"{n:,} {_SET_ASIDE[fate][n != 1]}" for fate, n in rows.items()]
        text = f"Of the {total:,} rows of {file}, {listed(fates)}"
    if records != used:
        text += f", standing for {count(records, 'record')}"
    missing = coding[(coding["column"] != "") & (coding["meaning"] == "missing")]
    missing = missing.drop_duplicates(["column", "value"])
    lacking = pd.to_numeric(missing["records"]).groupby(missing["column"], sort=False).sum()
    gaps = [f"“{name}” in {count(int(n), 'record')}" for name, n in lacking.items() if n]
    gaps_said = f" Values are missing for {listed(gaps)}." if gaps else ""
    return f"{text}.{_events(coding)}{gaps_said}"


def _events(coding: pd.DataFrame) -> str:
    """Which values mean the event. Spellings that differ by case or spaces are named once."""
    events = coding[coding["meaning"] == "event"]
    events = events.assign(value=events["value"].str.strip())
    events = events[
        ~events.assign(key=events["value"].str.casefold()).duplicated(["column", "key"])
    ]
    named = [
        f"{listed((f'“{value}”' for value in values), 'or')} in “{column}”"
        for column, values in events.groupby("column")["value"]
    ]
    return f" The {'events are' if named[1:] else 'event is'} {listed(named)}." if named else ""
