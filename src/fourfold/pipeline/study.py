"""Reading and checking a study file."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError

from fourfold.analyses.registry import KINDS, module_of
from fourfold.analyses.settings import Analysis
from fourfold.core.errors import StudyError
from fourfold.inputs.vocabulary import Text
from fourfold.pipeline.locations import RESERVED_IDS, RESULTS
from fourfold.pipeline.mistakes import describe_mistakes, nearest
from fourfold.pipeline.yaml_file import read_yaml
from fourfold.publishing.settings import Publication

ID = r"[A-Za-z0-9][A-Za-z0-9_\-]{0,63}"


class Header(Publication):
    """The top level of a study file."""

    version: Literal[1] = Field(1, description="Format of this file.")
    title: Text = Field("What incomplete tables say", description="Title of the paper.")
    seed: int = Field(0, ge=0, description="With an analysis's id, fixes its random stream.")
    analyses: dict[Text, dict[str, Any]] = Field(min_length=1, description="Analyses by id.")


@dataclass(frozen=True)
class Study:
    path: Path
    title: str
    seed: int
    analyses: dict[str, Analysis]
    publication: Publication

    @property
    def folder(self) -> Path:
        return self.path.parent

    def part_counts(self) -> dict[str, int]:
        return {name: analysis.part_count() for name, analysis in self.analyses.items()}


def load_study(path: Path) -> Study:
    raw = _with_relative_files(read_yaml(path), path.absolute().parent)
    try:
        header = Header.model_validate(raw)
    except ValidationError as error:
        mistakes = describe_mistakes(error, Header, raw, ())
    else:
        analyses, mistakes = _analyses(header, path.parent)
    if mistakes:
        raise StudyError("\n".join(f"{path.name}: {mistake}" for mistake in mistakes[:10]))
    return Study(path.absolute(), header.title, header.seed, analyses, header)


def _analyses(header: Header, folder: Path) -> tuple[dict[str, Analysis], list[str]]:
    analyses: dict[str, Analysis] = {}
    mistakes: list[str] = []
    taken = set(RESERVED_IDS)
    results = (folder / RESULTS).resolve()
    for name, raw in header.analyses.items():
        if not re.fullmatch(ID, name) or name.lower() in taken:
            mistakes.append(
                f"{name!r} cannot be an id, as it names a folder. Use letters, digits, - and _, "
                f"differ from the other ids and from {', '.join(RESERVED_IDS)} by more than "
                "case, and put free text under `title`."
            )
        taken.add(name.lower())
        kind = raw.get("kind")
        if not isinstance(kind, str) or kind not in KINDS:
            problem = "is required" if kind is None else f"cannot be {kind!r}"
            mistakes.append(f"analyses.{name}.kind {problem}. {nearest(str(kind), KINDS)}")
            continue
        model = module_of(kind, "settings").Settings
        try:
            analyses[name] = model.model_validate(raw)
        except ValidationError as error:
            mistakes += describe_mistakes(error, model, raw, ("analyses", name))
            continue
        mistakes += [
            f"analyses.{name} reads {file}, but runs overwrite {RESULTS}/. Move the file out of it."
            for file in analyses[name].data_files()
            if (folder / file).resolve().is_relative_to(results)
        ]
    return analyses, mistakes


def _with_relative_files(node: Any, folder: Path) -> Any:
    """Absolute paths would reach the manifest and the paper."""
    if not isinstance(node, dict):
        return node
    node = {key: _with_relative_files(value, folder) for key, value in node.items()}
    if isinstance(file := node.get("file"), str) and Path(file).is_absolute():
        node["file"] = os.path.relpath(file, folder.resolve())
    return node
