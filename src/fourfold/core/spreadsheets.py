"""Text in a CSV file that a spreadsheet will show, and not run."""

import re

# A spreadsheet runs a cell that starts so, unless it is a plain number.
_FORMULA = re.compile(r"'*(?!-?\d*\.?\d+$)[=+\-@\t\r]")


def as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def as_typed(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
