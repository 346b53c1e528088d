"""Numbers as people write them: with a decimal point or comma, and with thousands marked."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fourfold.inputs.spelling import flags, matches, rewrite, unpadded

_SIMPLE = r"^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$"
_LEAD = r"^[+-]?[1-9]\d{0,2}"  # the digits before a first mark of thousands
_UNIT = r"^(?P<before>[$€£]?) ?(?P<number>[+-]?[\d.,]*\d) ?(?P<after>[^\d.,].*)?$"
_OTHER = {".": ",", ",": "."}


class Numerals:
    """Text read as numbers. `values` takes either mark as decimal, and is NaN for a word."""

    def __init__(self, text: pa.Array) -> None:
        try:
            values = _cast(text)
        except pa.ArrowInvalid:
            odd = ~matches(text, _SIMPLE)
            text = pc.replace_with_mask(text, pa.array(odd), _simplified(text.filter(odd)))
            values = _cast(text)
        if np.isinf(values).any():
            values = np.where(np.isinf(values), np.nan, values)
        self.values, self._text = values, text

    @cached_property
    def doubtful(self) -> np.ndarray:
        """Values such as 1,234, whose mark may set off thousands."""
        fourth_last = pc.binary_slice(self._text.cast(pa.large_binary()), -4, -3)
        found = flags(pc.is_in(fourth_last, pa.array([b".", b","])))
        found[found] = matches(self._text.filter(found), _LEAD + r"[.,]\d{3}$")
        return found

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The marks that some value shows to be decimal."""
        return {mark for mark in _OTHER if (_has(self._text, mark) & ~self.doubtful).any()}

    def settled(
        self, decimal: str | None, doubt_points: bool = False, witness: "Numerals | None" = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The numbers, and which are ambiguous.

        1,234 is settled by `decimal`, or else by the other values, or by those of a `witness`.
        Where nothing settles it, 1.234 is a fraction, or ambiguous with `doubt_points`.
        """
        values, doubtful = self.values, self.doubtful
        if not doubtful.any():
            return values, doubtful
        marks = {decimal} if decimal else (witness or self).decimal_marks
        commas = doubtful.copy()
        commas[doubtful] = _has(self._text.filter(doubtful), ",")
        if len(marks) != 1:
            return values, doubtful if doubt_points or marks else commas
        thousands = commas if "." in marks else doubtful & ~commas
        return np.where(thousands, np.round(values * 1000), values), np.zeros(len(values), bool)


def _has(text: pa.Array, mark: str) -> np.ndarray:
    return flags(pc.match_substring(text, mark))


def _cast(text: pa.Array) -> np.ndarray:
    if _has(text, ",").any():
        text = pc.replace_substring(text, ",", ".")
    return text.cast(pa.float64()).to_numpy()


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
