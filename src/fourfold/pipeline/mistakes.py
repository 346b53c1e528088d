"""Putting a study file's validation errors, and the system's, into the user's words."""

import os
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from fourfold.pipeline.paths import relative


def nearest(word: str, known: Collection[str]) -> str:
    close = get_close_matches(word.lower(), list(known), n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(known):.400}."


def describe_mistakes(
    error: ValidationError, model: type[BaseModel], raw: Any, within: tuple[str, ...]
) -> list[str]:
    """One line for each place in the file that is wrong."""
    by_place: dict[str, str] = {}
    for found in error.errors():
        keys = _keys_in_file(found["loc"], raw)
        if found["type"] == "missing":
            keys, problem = [*keys, str(found["loc"][-1])], " is required."
        elif found["type"] == "extra_forbidden":
            problem = f" is not a known key. {nearest(keys[-1], _siblings(model, found['loc']))}"
        elif found["type"] == "value_error":
            problem = f": {str(found['ctx']['error']).rstrip('.')}."
        elif found["type"] in ("model_type", "dict_type"):
            problem = f" should be a block of `key: value` pairs, not {found['input']!r:.60}."
        else:
            problem = f" cannot be {found['input']!r:.60}. {found['msg']}."
        by_place.setdefault(".".join([*within, *keys]) or "the file", problem)
    return [place + problem for place, problem in by_place.items()]


def _keys_in_file(location: tuple[int | str, ...], node: Any) -> list[str]:
    """Pydantic's location, less the names that it gives to members of a union."""
    keys = []
    for key in location:
        in_list = isinstance(node, list) and key in range(len(node))
        if in_list or (isinstance(node, dict) and key in node):
            keys.append(str(key))
            node = node[key]
    return keys


def _siblings(model: type[BaseModel], location: tuple[int | str, ...]) -> list[str]:
    """The keys allowed beside the last one of `location`."""
    annotation: Any = model
    for key in location[:-1]:
        if (field := _fields(annotation).get(str(key))) is not None:
            annotation = field.annotation
    return list(_fields(annotation))


def _fields(annotation: Any) -> dict[str, Any]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return dict(annotation.model_fields)
    inner = getattr(annotation, "__args__", ())
    return {name: field for member in inner for name, field in _fields(member).items()}


def file_in_the_way(folder: Path) -> str:
    """What to tell the user if something else stands where this folder, or one above, must go."""
    for path in (folder, *folder.parents):
        if os.path.lexists(path) and not path.is_dir():
            return f"The file {relative(path)} is where a folder must go. Move it, or rename it."
    return ""


def describe_system_error(error: OSError) -> str:
    file = error.filename2 or error.filename
    blocked = file and isinstance(error, FileExistsError | NotADirectoryError)
    if blocked and (message := file_in_the_way(Path(file))):
        return message
    return (
        f"{error.strerror or error}{f' ({file})' if file else ''}. Check the space and permissions "
        "of the study's folder, and close any program that has a result open."
    )
