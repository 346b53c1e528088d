import csv
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from fourfold.analyses.registry import KINDS, package_of
from fourfold.core.errors import StudyError
from fourfold.core.locations import PACKAGE, TEMPLATES
from fourfold.core.spreadsheets import as_typed
from fourfold.core.summaries import read_summary
from fourfold.pipeline.job_files import JobFiles
from fourfold.pipeline.jobs import Job, jobs_of
from fourfold.pipeline.locations import RESULTS
from fourfold.publishing.glyphs import SPELLED_OUT
from fourfold.publishing.macros import macros, variables
from fourfold.publishing.manuscript import Manuscript
from fourfold.publishing.paper import library
from fourfold.publishing.report import Entry, report
from fourfold.publishing.reproduction import reproduction_table
from fourfold.publishing.steps import step_section


def publish(bench: JobFiles) -> None:
    """Turn the manuscript, or the plain report, and all results into the paper."""
    settings, own_files = bench.stamp["settings"], list(bench.stamp["data"])
    entries = [_entry(bench, name, parts) for name, parts in settings["analyses"].items()]
    steps = {
        name: step_section(name, _outputs(bench, Job("step", name), within=f"{name}/"))
        for name in settings.get("steps", ())
    }
    sections = {entry.id: entry.section for entry in entries} | steps
    values = {
        e.id: json.loads((bench.results / e.id / "values.json").read_bytes()) for e in entries
    }
    values |= {name: step["values"] for name, step in steps.items()}

    texts = library(
        settings["title"],
        sections,
        {name: _method(name) for section in sections.values() for name in section["methods"]},
        reproduction_table(sections, bench.output),
        [_read(bench.folder / file) for file in own_files if file.endswith(".bib")],
    )
    manuscript = Manuscript(
        folder=bench.folder,
        source=settings.get("paper"),
        own_files=own_files,
        results_name=bench.results.relative_to(bench.folder).as_posix(),
        results={n: path for job in bench.earlier for n, path in _outputs(bench, job).items()},
        library=texts,
        sections=sections,
        values=values,
    )
    try:
        manuscript.publish(settings.get("formats", []), bench.output, bench.note)
    except StudyError:
        bench.leave_for_preview(texts)
        raise

    step_files = {name: _step_files(bench, name) for name in steps}
    texts["report.html"] = report(settings["title"], entries, step_files, bench.results)
    texts["numbers.tex"] = macros(values)
    texts["_variables.yml"] = variables(values)
    for name, text in texts.items():
        bench.output(name).write_bytes(text.encode())
    if lacking := sorted(set(SPELLED_OUT.findall(texts["fourfold.json"]))):
        codes = " ".join(lacking[:8])
        bench.note(f"The paper's fonts lack some characters, so it prints their codes: {codes}")


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def _method(name: str) -> str:
    """A kind's method, or the definitions that several kinds share."""
    if name in KINDS:
        return _read(PACKAGE.parent.joinpath(*package_of(name).split("."), "method.typ"))
    return _read(TEMPLATES / f"{name}.typ")


def _outputs(bench: JobFiles, job: Job, within: str = "") -> dict[str, Path]:
    files = bench.earlier[job].outputs
    return {file.removeprefix(f"{RESULTS}/{within}"): bench.path(file) for file in files}


def _step_files(bench: JobFiles, name: str) -> dict[str, str]:
    """The hash of a step's script, and of each file that it read or wrote."""
    receipt = bench.earlier[Job("step", name)]
    script = receipt.stamp["settings"]["script"]
    files = receipt.stamp["data"] | receipt.inputs | receipt.outputs
    return {script: receipt.stamp["code"][script]} | files


def _entry(bench: JobFiles, name: str, parts: int) -> Entry:
    files: dict[str, dict[str, str | None]] = defaultdict(dict)
    stamps: dict[str, dict[str, Any]] = {}
    for job in jobs_of(name, parts):
        stamps[job.stage] = bench.earlier[job].stamp
        for file, digest in bench.earlier[job].outputs.items():
            files[job.stage][file.removeprefix(f"{RESULTS}/")] = digest
    section = json.loads(bench.path(Job("render", name).product).read_bytes())
    section["methods"] = [f"definitions/{KINDS[section['kind']]}", section["kind"]]
    section["results"] = [Path(file).stem for file in files["analyse"] if file.endswith(".csv")]
    with (bench.results / name / "coding.csv").open(encoding="utf-8", newline="") as lines:
        coding = [
            {key: as_typed(cell) for key, cell in row.items()} for row in csv.DictReader(lines)
        ]
    return Entry(
        id=name,
        section=section,
        summary=read_summary(bench.path(Job("analyse", name).product)),
        coding=coding,
        stamps=stamps,
        files=files,
        parts=parts,
    )
