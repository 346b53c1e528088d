from collections.abc import Iterable

from fourfold.core.errors import DataError
from fourfold.inputs.spelling import keys_of, listing, quoted


def as_in_data(named: Iterable[object], labels: Iterable[str], key: str) -> list[str]:
    """The data's spelling of each label that the study names under `key`."""
    named, labels = list(named), list(labels)
    spelling = dict(zip(keys_of(labels), labels, strict=True))
    wanted = keys_of(named)
    for name, form in zip(named, wanted, strict=True):
        if form not in spelling:
            raise DataError(
                f"`{key}` names {quoted(name)}, but the data have {listing(map(quoted, labels))}."
            )
        if wanted.count(form) > 1:
            raise DataError(f"`{key}` names {quoted(name)} twice.")
    return [spelling[form] for form in wanted]
