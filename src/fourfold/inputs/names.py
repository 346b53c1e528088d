"""Columns by their names: where one is, and what its name says that it holds."""

import difflib
import re
from collections.abc import Iterable, Sequence

from fourfold.core.errors import DataError
from fourfold.inputs.spelling import keys, listing, quoted, texts

_NUMBER = "id|no|nr|num|number|code|key|identifier"
_PERSON = (
    "u?subj(ect)?|patient|pat|pp?t|participant|respondent|person|individual|child|animal|"
    "proband(en)?|teilnehmer|paciente"
)
_IDS = [
    rf"(id)?({_PERSON})({_NUMBER})?|(user|student|pupil|resp|woman|mouse)(id|no)|pid|mrn|seqn",
    "(record|case|study|u|unique)?id(no|num|number|code)?",
]
_MAYBE_ID = rf".*({_NUMBER})\d?|name|user|student|woman|mouse|rat|ppn"
_VISIT = r"a?visit(n|num|no)?|week|timepoint"
_TIME = rf"{_VISIT}|time|day|month|year|wave|period|occasion|round|session|followup"


def squeezed(name: str) -> str:
    """A column's name as its lower-case letters and digits, to guess what it holds."""
    return re.sub(r"[\W_]", "", name.lower())


def is_visit(name: str) -> bool:
    return bool(re.fullmatch(_VISIT, squeezed(name)))


def like_ids(names: Sequence[str], *, or_plain: bool = True) -> list[str]:
    """The columns whose names say that they tell people apart; failing those, any plain "id"."""
    plain = {name: squeezed(name) for name in names if names.count(name) == 1}
    found = (
        [name for name in plain if re.fullmatch(ids, plain[name])] for ids in _IDS[: 1 + or_plain]
    )
    return next(filter(None, found), [])


def possible_ids(names: Sequence[str]) -> tuple[list[str], list[str]]:
    """Columns that may be ids, and those of times. With times, a leading `rand_no` may be one."""
    plain = {name: squeezed(name) for name in names if names.count(name) == 1}
    times = [name for name in plain if re.fullmatch(_TIME, plain[name])]
    leading = [name for name in [*plain][:5] if times and re.fullmatch(_MAYBE_ID, plain[name])]
    ids = [name for name in plain if like_ids([name]) or (name in leading and name not in times)]
    return ids, times if ids else []


def name_keys(names: Iterable[str]) -> list[str]:
    """Case and stray spaces do not tell columns apart, but 1.1 and 1.10 are two."""
    return keys(texts(names), identifiers=True).to_pylist()


def locate(names: Sequence[str], wanted: Sequence[str]) -> dict[str, int]:
    """The position of each wanted column, whatever its case and stray spaces."""
    known = name_keys(names)
    positions = {}
    for name, key in zip(wanted, name_keys(wanted), strict=True):
        found = [index for index, other in enumerate(known) if other == key]
        found = [index for index in found if names[index].strip() == name] or found
        if len(found) > 1:
            raise DataError(
                f"columns {listing(index + 1 for index in found)} are all named {quoted(name)}. "
                "Give each its own name."
            )
        if not found:
            near = difflib.get_close_matches(key, known, n=1)
            advice = (
                f"Did you mean {quoted(names[known.index(near[0])].strip())}?"
                if near
                else "If the file has no header, name its columns with `columns`."
            )
            raise DataError(
                f"there is no column {quoted(name)}. {advice} "
                f"The columns are {listing(map(quoted, names), most=12)}."
            )
        positions[name] = found[0]
    return positions
