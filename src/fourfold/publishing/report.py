"""report.html: where results come from, on one page with no script and nothing to fetch.

Snakemake's own report will not do: it shows run times and dates, which differ between runs.
"""

import json
from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, StrictUndefined

from fourfold import __version__
from fourfold.core.formatting import count
from fourfold.core.locations import TEMPLATES
from fourfold.core.summaries import leaves
from fourfold.publishing.values import headline

MOST_CODING_ROWS = 200


class Entry(NamedTuple):
    """One analysis on the page. Result tables may hold records, so they are only linked."""

    id: str
    section: dict[str, Any]
    summary: dict[str, Any]
    coding: list[dict[str, Any]]
    stamps: Mapping[str, Mapping[str, Any]]  # by stage
    files: Mapping[str, Mapping[str, str | None]]  # by stage, then path within results/
    parts: int


def report(
    title: str, entries: list[Entry], steps: Mapping[str, Mapping[str, str]], results: Path
) -> str:
    """`steps` holds the hash of each file that each of the user's own steps read or wrote."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "embedded": lambda file: b64encode((results / file).read_bytes()).decode(),
        "leaves": leaves,
        "headline": headline,
        "count": count,
        "json": lambda value: json.dumps(value, ensure_ascii=False),
    }
    template = environment.from_string((TEMPLATES / "report.html").read_text(encoding="utf-8"))
    return template.render(
        title=title, entries=entries, steps=steps, most_rows=MOST_CODING_ROWS, version=__version__
    )
