"""Columns by their names: where one is, and what its name says that it holds."""

import difflib
import re
from collections.abc import Iterable, Sequence

from fourfold.core.errors import DataError
from fourfold.inputs.spelling import keys, listing, quoted, texts

_PERSON = "u?subj(ect)?|patient|pat|pt|participant|respondent|person|individual|child|animal"
_IDS = [rf"(id)?({_PERSON})(id|no|nr|num|number|code)?|pid|mrn|seqn", "(record|case|study)?id(no)?"]
_VISIT = r"a?visit(n|num|no)?|week|timepoint"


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
