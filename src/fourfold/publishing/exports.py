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
_PLAIN = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉", "-01234567890123456789")


@cache
def _escaped(character: str) -> str:
    return unicode_to_latex(character, unknown_char_policy="unihex", unknown_char_warning=False)


def latex(text: str) -> str:
    """Any text as LaTeX that prints it. Raised and lowered digits become scripts."""
    pieces = re.split(r"([⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+)|([₀-₉]+)", " ".join(text.splitlines()))
    forms = ("{}", r"\ensuremath{{^{{{}}}}}", r"\ensuremath{{_{{{}}}}}")
    return "".join(
        forms[index % 3].format("".join(map(_escaped, normalize("NFC", piece).translate(_PLAIN))))
        for index, piece in enumerate(pieces)
        if piece
    )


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
