import json
from collections import defaultdict
from typing import Any

from fourfold.analyses.registry import CHAPTERS, KINDS, package_of
from fourfold.core.locations import PACKAGE, TEMPLATES
from fourfold.core.summaries import read_summary
from fourfold.pipeline.job_files import JobFiles
from fourfold.pipeline.jobs import Job, jobs_of
from fourfold.pipeline.locations import RESULTS
from fourfold.pipeline.messages import NOTE, tell
from fourfold.publishing.closing import reproduction
from fourfold.publishing.glyphs import SPELLED_OUT, printable
from fourfold.publishing.macros import macros
from fourfold.publishing.paper import Sections, _printable, _source, typeset
from fourfold.publishing.report import Entry, report


def publish(bench: JobFiles) -> None:
    """Gather all sections into paper.pdf, report.html and numbers.tex."""
    settings, results = bench.stamp["settings"], bench.folder / RESULTS
    title = settings["title"]
    entries = [_entry(bench, name, parts) for name, parts in settings["analyses"].items()]
    sections = {entry.id: entry.section for entry in entries}

    compared = reproduction(sections, bench.output)
    bench.output("paper.pdf").write_bytes(
        typeset(title, sections, chapters_of(_printable(sections)), compared, results)
    )
    bench.output("report.html").write_bytes(report(title, entries, results).encode())
    bench.output("numbers.tex").write_bytes(macros({e.id: e.summary for e in entries}).encode())

    text = printable(json.dumps([title, sections], ensure_ascii=False))
    if lacking := sorted(set(SPELLED_OUT.findall(text))):
        codes = " ".join(lacking[:8])
        tell(NOTE, f"The paper's fonts lack some characters, so it prints their codes: {codes}")


def _method(kind: str) -> str:
    return _source(PACKAGE.parent.joinpath(*package_of(kind).split("."), "method.typ"))


def chapters_of(sections: Sections) -> list[dict[str, Any]]:
    """The chapters that have an analysis. A kind's method is given before its first one."""
    chapters = []
    for chapter in CHAPTERS:
        kinds = [kind for kind in KINDS if KINDS[kind] == chapter]
        groups = [
            {"method": _method(kind), "sections": members}
            for kind in kinds
            if (members := [{"id": id_} | s for id_, s in sections.items() if s["kind"] == kind])
        ]
        if groups:
            opening = _source(TEMPLATES / "chapters" / f"{chapter}.typ")
            chapters.append({"name": chapter, "opening": opening, "kinds": groups})
    return chapters


def _entry(bench: JobFiles, name: str, parts: int) -> Entry:
    files: dict[str, dict[str, str | None]] = defaultdict(dict)
    stamps: dict[str, dict[str, Any]] = {}
    for job in jobs_of(name, parts):
        stamps[job.stage] = bench.earlier[job].stamp
        for file, digest in bench.earlier[job].outputs.items():
            files[job.stage][file.removeprefix(f"{RESULTS}/")] = digest
    return Entry(
        id=name,
        section=json.loads((bench.folder / Job("render", name).product).read_bytes()),
        summary=read_summary(bench.folder / Job("analyse", name).product),
        coding=bench.read_table(Job("ingest", name), "coding").to_dict("records"),
        stamps=stamps,
        files=files,
        parts=parts,
    )
