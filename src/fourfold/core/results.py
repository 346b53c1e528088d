"""What all result objects share."""

from __future__ import annotations

from dataclasses import dataclass, fields
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import pandas as pd


def _frame(row: dict[str, Any]) -> pd.DataFrame:
    import pandas as pd  # deferred: one table in the terminal should not wait for pandas

    return pd.DataFrame([row])


def _text(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


class Interval(NamedTuple):
    """A closed interval. Either end may be infinite.

    Parameters
    ----------
    low, high : float
        Its ends.

    Examples
    --------
    >>> print(ff.Interval(0.25, 0.5))
    [0.25, 0.5]
    """

    low: float
    high: float

    def __str__(self) -> str:
        return f"[{self.low:.6g}, {self.high:.6g}]"

    def to_frame(self) -> pd.DataFrame:
        """One row, with the columns `low` and `high`."""
        return _frame(self._asdict())


class Readable:
    """Prints as lines in a terminal and as a table in a notebook.

    A subclass gives `_shown`, its values by name, and may add a `_table` to print beneath them.
    """

    def _shown(self) -> dict[str, Any]:
        raise NotImplementedError

    def _table(self) -> pd.DataFrame | None:
        return None

    def _rows(self) -> list[tuple[str, str]]:
        return [(name.replace("_", " "), _text(value)) for name, value in self._shown().items()]

    def __str__(self) -> str:
        rows = self._rows()
        width = max((len(name) for name, _ in rows), default=0)
        lines = [type(self).__name__, *(f"  {name:<{width}}  {text}" for name, text in rows)]
        if (table := self._table()) is not None:
            lines.append(table.to_string(index=False, float_format=_text, max_rows=60))
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><th>{escape(name)}</th><td>{escape(text)}</td></tr>"
            for name, text in self._rows()
        )
        html = f"<table><caption>{type(self).__name__}</caption>{rows}</table>"
        if (table := self._table()) is not None:
            html += table.to_html(index=False, float_format=_text, max_rows=60, border=0)
        return html


@dataclass(frozen=True)
class Result(Readable):
    """Base of frozen results. Fields with `repr=False` stay out of the text and the frame."""

    def _shown(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self) if field.repr}

    def to_frame(self) -> pd.DataFrame:
        """One row. An interval becomes the columns `<name>_low` and `<name>_high`."""
        return _frame(self._row())

    def _row(self) -> dict[str, Any]:
        row: dict[str, Any] = {}
        for name, value in self._shown().items():
            if isinstance(value, Interval):
                row |= {f"{name}_low": value.low, f"{name}_high": value.high}
            else:
                row[name] = value
        return row
