"""Printed tables as CSV and as booktabs LaTeX."""

import csv
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from unicodedata import normalize

from pylatexenc.latexencode import unicode_to_latex

from fourfold.core.spreadsheets import as_text

Rows = Sequence[Sequence[str]]
_RAISED, _LOWERED = "⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "₀₁₂₃₄₅₆₇₈₉"
_PLAIN = str.maketrans(_RAISED + _LOWERED, "-01234567890123456789")
_SPECIAL = re.compile(f"[{_RAISED}]+|[{_LOWERED}]+|[^A-Za-z0-9 .,]")


def latex(text: str) -> str:
    """Any text as LaTeX that prints it. Raised and lowered digits become scripts."""
    return _SPECIAL.sub(lambda found: _escaped(found[0]), normalize("NFC", text))


@cache
def _escaped(special: str) -> str:
    if special.splitlines() == [""]:
        return " "
    if special[0] in _RAISED + _LOWERED:
        script = "^" if special[0] in _RAISED else "_"
        return rf"\ensuremath{{{script}{{{special.translate(_PLAIN)}}}}}"
    return unicode_to_latex(special, unknown_char_policy="unihex", unknown_char_warning=False)


def write_latex(path: Path, header: Sequence[str], rows: Rows, align: str) -> None:
    def line(cells: Sequence[str]) -> str:
        # Braces, or a leading [ would be read as an argument of the line break before it.
        return " & ".join(f"{{{latex(cell)}}}" for cell in cells) + r" \\"

    lines = [rf"\begin{{tabular}}{{{align}}}", r"\toprule", line(header), r"\midrule"]
    lines += [*map(line, rows), r"\bottomrule", r"\end{tabular}", ""]
    path.write_text("\n".join(lines), encoding="utf-8", newline="\n")


def write_csv(path: Path, header: Sequence[str], rows: Rows) -> None:
    spreadsheet = str.maketrans({"−": "-", "\u00a0": " ", "\n": " "})
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(
            [as_text(cell.translate(spreadsheet)) for cell in row] for row in [header, *rows]
        )
