"""Numbers as people write them: with a decimal point or comma, and with thousands marked."""

from collections.abc import Callable, Collection
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fourfold.inputs.spelling import flags, matches, rewrite, unpadded

_SIMPLE = r"^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$"
_LEAD = r"^[+-]?[1-9]\d{0,2}"  # the digits before a first mark of thousands
_UNIT = r"^(?P<before>[$€£]?|[A-Z]{3}) ?(?P<number>[+-]?[\d.,]*\d) ?(?P<after>[^\d.,].*)?$"
_OTHER = {".": ",", ",": "."}


class Numerals:
    """Text read as numbers. `values` takes either mark as decimal, and is NaN for a word."""

    def __init__(self, text: pa.Array) -> None:
        # The marks that it may hold. A comma beyond the first values fails the cast below.
        self._marks = ".," if _has(text[:1000], ",").any() else "."
        try:
            values = self._cast(text)
        except pa.ArrowInvalid:
            odd = ~matches(text, _SIMPLE)
            text = pc.replace_with_mask(text, pa.array(odd), _simplified(text.filter(odd)))
            self._marks = ".,"
            values = self._cast(text)
        if np.isinf(values).any():
            values = np.where(np.isinf(values), np.nan, values)
        self.values, self._text = values, text

    def _cast(self, text: pa.Array) -> np.ndarray:
        if "," in self._marks:
            text = pc.replace_substring(text, ",", ".")
        return text.cast(pa.float64()).to_numpy()

    def doubtful(self, marks: Collection[str] = ".,") -> np.ndarray:
        """Values such as 1,234, whose mark may set off thousands."""
        found = np.zeros(len(self.values), bool)
        for mark in set(marks).intersection(self._marks):
            marked = _has(self._text, mark)
            found[marked] |= matches(self._text.filter(marked), _LEAD + rf"[{mark}]\d{{3}}$")
        return found

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The marks that some value shows to be decimal. The first values mostly do."""
        first = Numerals(self._text[:1000]).decimal_marks if len(self._text) > 1000 else set()
        return {
            mark
            for mark in self._marks
            if mark in first or (_has(self._text, mark) & ~self.doubtful(mark)).any()
        }

    def settled(
        self,
        decimal: str | None,
        doubt_points: bool = False,
        witness: Callable[[], set[str]] = set,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The numbers, and which are ambiguous.

        1,234 is settled by `decimal`, or else by the other values, or by the marks that a `witness`
        has seen. Where nothing settles it, 1.234 is a fraction, or ambiguous with `doubt_points`.
        """
        marks = {decimal} if decimal else self.decimal_marks
        if not marks and self.doubtful().any():
            marks = witness()
        if len(marks) != 1:
            return self.values, self.doubtful(".," if doubt_points or marks else ",")
        values, thousands = self.values, self.doubtful(_OTHER[min(marks)])
        if thousands.any():
            values = np.where(thousands, np.round(values * 1000), values)
        return values, np.zeros(len(values), bool)


def _has(text: pa.Array, mark: str) -> np.ndarray:
    return flags(pc.match_substring(text, mark))


def _simplified(text: pa.Array) -> pa.Array:
    """Words become nan, and 1,234,567 becomes "1234567.", which still shows the decimal mark."""
    text = unpadded(text)
    text = rewrite(text, matches(text, _LEAD + r"([ '’]\d{3})+([.,]\d+)?$"), ("[ '’]", ""))
    for mark, decimal in _OTHER.items():
        three, fraction = rf"([{mark}]\d{{3}})", rf"([{decimal}]\d+)"
        grouped = matches(text, f"{_LEAD}{three}({three}+{fraction}?|{fraction})$")
        text = rewrite(text, grouped, (f"[{mark}]", ""), (r"^[+-]?\d+$", rf"\0{decimal}"))
    return pc.if_else(matches(text, _SIMPLE), text, "nan")


def without_unit(text: pa.Array) -> pa.Array:
    """70 kg as 70, if there is one unit only."""
    text = unpadded(text)
    quantity = matches(text, _UNIT) & np.isnan(Numerals(text).values)
    units = pc.utf8_lower(pc.replace_substring_regex(text.filter(quantity), _UNIT, r"\1\3"))
    return rewrite(text, quantity, (_UNIT, r"\2")) if len(pc.unique(units)) == 1 else text
