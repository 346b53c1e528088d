"""Numbers as people write them: with a decimal point or comma, and with thousands marked."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fourfold.inputs.spelling import flags, matches, rewrite, unpadded

_SIMPLE = r"^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$"
_DOUBTFUL = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_SPACED = r"^[+-]?[1-9]\d{0,2}([ '’]\d{3})+([.,]\d+)?$"
_GROUPED = {  # by the mark of thousands
    ",": r"^[+-]?[1-9]\d{0,2}((,\d{3}){2,}(\.\d+)?|,\d{3}\.\d+)$",
    ".": r"^[+-]?[1-9]\d{0,2}((\.\d{3}){2,}(,\d+)?|\.\d{3},\d+)$",
}
_OTHER = {".": ",", ",": "."}


class Reading(NamedTuple):
    """Numbers with either mark taken as decimal, and what the column shows about its marks."""

    values: np.ndarray  # NaN where the text is no finite number
    doubtful: dict[str, np.ndarray]  # by mark, the values in which it may set off thousands
    proven: set[str]  # marks that some value shows to be decimal

    @classmethod
    def of(cls, text: pa.Array) -> "Reading":
        proven: set[str] = set()
        try:
            values = _cast(text)
        except pa.ArrowInvalid:
            odd = ~matches(text, _SIMPLE)
            plain, proven = _ungrouped(text.filter(odd))
            values = _cast(text := pc.replace_with_mask(text, pa.array(odd), plain))
        content = text.cast(pa.large_binary())
        in_doubt = flags(pc.is_in(pc.binary_slice(content, -4, -3), pa.array([b".", b","])))
        in_doubt[in_doubt] = matches(text.filter(in_doubt), _DOUBTFUL)
        marked = {mark: flags(pc.match_substring(content, mark)) for mark in _OTHER}
        proven |= {mark for mark, has in marked.items() if (has & ~in_doubt).any()}
        doubtful = {mark: has & in_doubt for mark, has in marked.items()}
        return cls(np.where(np.isinf(values), np.nan, values), doubtful, proven)

    def settled(
        self, decimal: str | None = None, doubt_points: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """The numbers, and which are ambiguous. Other values settle 1,234, unless `decimal` does.

        Where nothing settles it, 1.234 is a fraction, or ambiguous with `doubt_points`.
        """
        if decimal is None and len(self.proven) != 1:
            points = self.doubtful["."] & (doubt_points or bool(self.proven))
            return self.values, self.doubtful[","] | points
        thousands = self.doubtful[_OTHER[decimal or min(self.proven)]]
        values = self.values.copy()
        values[thousands] = np.round(values[thousands] * 1000)
        return values, np.zeros(len(values), bool)


def _cast(text: pa.Array) -> np.ndarray:
    if pc.any(pc.match_substring(text, ",")).as_py():
        text = pc.replace_substring(text, ",", ".")
    return text.cast(pa.float64()).to_numpy()


def _ungrouped(text: pa.Array) -> tuple[pa.Array, set[str]]:
    """Without sure marks of thousands, and the decimal marks that they prove. Words become nan."""
    text, proven = unpadded(text), set()
    text = rewrite(text, matches(text, _SPACED), ("[ '’]", ""))
    for mark, pattern in _GROUPED.items():
        if (grouped := matches(text, pattern)).any():
            proven.add(_OTHER[mark])
            text = rewrite(text, grouped, (f"[{mark}]", ""))
    return pc.if_else(matches(text, _SIMPLE), text, "nan"), proven
