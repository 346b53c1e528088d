"""The paper: sections put into chapters, and typeset by Typst."""

import json
from pathlib import Path
from typing import Any, cast

import typst

from fourfold.core.locations import TEMPLATES
from fourfold.publishing.glyphs import font_folder, printable

Sections = dict[str, dict[str, Any]]


def _source(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def _printable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _printable(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_printable, value))
    return printable(value) if isinstance(value, str) else value


def typeset(
    title: str, sections: Sections, chapters: list[dict[str, Any]], reproduction: Any, results: Path
) -> bytes:
    """Users' text reaches Typst as JSON strings, which it never reads as markup."""
    limitations = [line for section in sections.values() for line in section["limitations"]]
    content = {
        "title": printable(title),
        "chapters": chapters,
        "limitations": _printable(list(dict.fromkeys(limitations))),
        "credits": _printable(sorted({section["credit"] for section in sections.values()} - {""})),
        "references": "\n".join(map(_source, sorted(TEMPLATES.glob("references/*.bib")))),
        "reproduction": _printable(reproduction),
    }
    compiler = typst.Compiler(
        (TEMPLATES / "paper.typ").read_bytes(),
        root=str(results),
        font_paths=typst.Fonts(include_system_fonts=False, font_paths=[font_folder()]),
        sys_inputs={"content": json.dumps(content)},
    )
    return cast(bytes, compiler.compile(format="pdf"))
