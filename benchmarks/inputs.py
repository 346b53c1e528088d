"""Reading, coding and counting ten million records, against pandas merely reading them."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv
from timing import Comparison, best_time

from fourfold.analyses.registry import module_of

RECORDS = 10_000_000
SURVEY = {"kind": "missing", "weights": "weight", "strata": "site"}


class Case(NamedTuple):
    name: str
    columns: list[str]  # the file's, besides the outcome
    analysis: dict
    as_excel: bool = False  # as saved in much of Europe: semicolons, decimal commas, CRLF, a BOM


CASES = [
    Case("one column", [], {"kind": "missing"}),
    Case("one of 20 columns", ["id", *["answer"] * 18], {"kind": "missing"}),
    Case(
        "two arms",
        ["id", "arm"],
        {"kind": "two-arm", "arm": {"column": "arm", "reference": "placebo"}},
    ),
    Case("weighted survey", ["id", "arm", "site", "weight"], SURVEY),
    Case("the same, with decimal commas", ["id", "arm", "site", "weight"], SURVEY, as_excel=True),
    Case("1,000 clusters", ["id", "site", "answer", "weight"], SURVEY | {"cluster": "answer"}),
    Case("150,000 clusters", ["id", "site", "block", "weight"], SURVEY | {"cluster": "block"}),
    Case("every weight distinct", ["share"], {"kind": "missing", "weights": "share"}),
]


def _columns() -> dict[str, pa.Array]:
    rng = np.random.default_rng(1)

    def choice(*values: str) -> pa.Array:
        return pa.array(values).take(rng.integers(len(values), size=RECORDS))

    return {
        "id": pa.array(np.arange(RECORDS)),
        "arm": choice("drug", "placebo"),
        "site": choice(*(f"site {number}" for number in range(200))),
        "weight": pa.array(rng.lognormal(8, 1, RECORDS).round(4)),
        "outcome": choice("yes", "no", "No ", "NA"),
        "share": pa.array(rng.lognormal(0, 1, RECORDS)),
        "answer": pa.array(rng.integers(1, 6, RECORDS)),
        "block": pa.array(rng.integers(750, size=RECORDS)),
    }


def _write(path: Path, case: Case, columns: dict[str, pa.Array]) -> None:
    names = [*case.columns, "outcome"]
    table = pa.table([columns[name] for name in names], names)
    csv.write_csv(table, path, csv.WriteOptions(quoting_style="none"))
    if case.as_excel:
        text = path.read_text().replace(",", ";").replace(".", ",")
        path.write_text(text, "utf-8-sig", newline="\r\n")


def ingest(path: Path, given: dict) -> object:
    """The whole of a kind's ingest stage, up to the tables that it would write."""
    given = {"data": {"file": path.name}, "outcome": {"column": "outcome"}} | given
    settings = module_of(given["kind"], "settings").Settings.model_validate(given)
    return module_of(given["kind"], "ingest").ingest(settings, path.parent)


def comparisons() -> Iterator[Comparison]:
    columns = _columns()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "records.csv")
        for case in CASES:
            _write(path, case, columns)
            marks = {"sep": ";", "decimal": ","} if case.as_excel else {}
            yield Comparison(
                f"Ingest {RECORDS:,} records, {case.name}",
                best_time(partial(ingest, path, case.analysis), budget=8),
                "pandas.read_csv",
                best_time(partial(pd.read_csv, path, **marks), budget=8),
                target=0.5,
            )
