"""Phrases that the parts of the section share."""

import math

import pandas as pd

from fourfold.core.formatting import count, fixed, listed, percent

KNOWN = {
    "columns": "the column sums",
    "rows": "the row sums",
    "both": "the two margins",
    "groups": "the group sums",
}
GROUP = {"columns": "column", "rows": "row", "both": "row or column", "groups": "group"}
RULES = {
    "uniform": "its sum is spread evenly",
    "worst": "its sum goes to its rarest cell",
    "discard": "such samples are discarded",
}


def at(n: int) -> str:
    return f"n\u00a0=\u00a0{count(n)}"


def runs(ranges: pd.DataFrame, name: str) -> list[tuple[int, int]]:
    chosen = ranges[ranges["range"] == name]
    return list(zip(chosen["first"], chosen["last"], strict=True))


def sizes(ranges: pd.DataFrame, name: str) -> str:
    """Such as "n = 1 to 5 and 198 to 218"; empty if there are none."""
    spans = [count(a) if a == b else f"{count(a)} to {count(b)}" for a, b in runs(ranges, name)]
    return f"n\u00a0=\u00a0{listed(spans)}" if spans else ""


def chance(probability: float) -> str:
    return "<0.1%" if probability < 0.001 else percent(probability, 1)


def with_error(value: float, error: float, places: int) -> str:
    """The error is in units of the last digit, rounded up: "0.6576 (19)"."""
    return fixed(value, places) + (f" ({math.ceil(error * 10**places):,})" if error > 1e-14 else "")
