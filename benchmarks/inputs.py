"""Reading, coding and counting millions of records, against pandas merely reading them."""

import multiprocessing
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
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
FEWER = 2_500_000  # to see how the time grows
CALLS = 4  # of each side, as a first call also pays for fresh memory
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
LARGE = CASES[3]


def _columns(records: int) -> dict[str, pa.Array]:
    rng = np.random.default_rng(1)

    def choice(*values: str) -> pa.Array:
        return pa.array(values).take(rng.integers(len(values), size=records))

    return {
        "id": pa.array(np.arange(records)),
        "arm": choice("drug", "placebo"),
        "site": choice(*(f"site {number}" for number in range(200))),
        "weight": pa.array(rng.lognormal(8, 1, records).round(4)),
        "outcome": choice("yes", "no", "No ", "NA"),
        "share": pa.array(rng.lognormal(0, 1, records)),
        "answer": pa.array(rng.integers(1, 6, records)),
        "block": pa.array(rng.integers(750, size=records)),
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


def _against_pandas(path: Path, case: Case, records: int) -> Comparison:
    marks = {"sep": ";", "decimal": ","} if case.as_excel else {}
    return Comparison(
        f"Ingest {records:,} records, {case.name}",
        best_time(partial(ingest, path, case.analysis), budget=0, least=CALLS),
        "pandas.read_csv",
        best_time(partial(pd.read_csv, path, **marks), budget=0, least=CALLS),
        target=1 / 5,
    )


def comparisons() -> Iterator[Comparison]:
    columns, seconds = _columns(RECORDS), {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "records.csv")
        for case in CASES:
            _write(path, case, columns)
            yield (found := _against_pandas(path, case, RECORDS))
            seconds[case.name] = found.seconds
        _write(path, LARGE, _columns(FEWER))
        in_step = _against_pandas(path, LARGE, FEWER).seconds * RECORDS / FEWER
    work = f"Ingest {RECORDS:,} records, {LARGE.name}"
    yield Comparison(work, seconds[LARGE.name], f"linear growth from {FEWER:,}", in_step, 0.8)


def _resident_megabytes(path: Path) -> float:
    """Of the whole process, as Python does not trace Arrow's memory. Linux only."""
    ingest(path, LARGE.analysis)
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1000


def peak() -> tuple[str, float, float]:
    """The work, its peak and its limit, in megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        _write(path := Path(folder, "records.csv"), LARGE, _columns(RECORDS))
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            megabytes = fresh.submit(_resident_megabytes, path).result()
    return f"Ingest {RECORDS:,} records, {LARGE.name}", megabytes, 2000
