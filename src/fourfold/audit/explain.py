"""Where one result came from."""

import json
import os
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from fourfold.analyses.registry import package_of
from fourfold.core.errors import StudyError
from fourfold.core.locations import PROJECT
from fourfold.pipeline.jobs import Job
from fourfold.pipeline.locations import RESULTS
from fourfold.pipeline.plan import Plan
from fourfold.pipeline.receipts import Receipt
from fourfold.pipeline.study import load_study

_MOST_LISTED = 12


def _study_beside(file: Path) -> Path:
    for folder in (place.parent for place in file.parents if place.name == RESULTS):
        if (folder / "study.yaml").exists():
            return folder / "study.yaml"
        if len(candidates := list(folder.glob("*.y*ml"))) == 1:
            return candidates[0]
    raise StudyError(
        f"Cannot tell which study made {file}. Name a file under {RESULTS}/, and if need be the "
        "study file with --study."
    )


def explain(file: Path, study_file: Path | None = None) -> list[str]:
    study_file = study_file or _study_beside(file.resolve())
    plan = Plan(load_study(study_file))
    name = Path(os.path.relpath(file.resolve(), plan.study.folder.resolve())).as_posix()
    made = {job: receipt for job in plan.graph if (receipt := plan.receipt(job))}
    maker = next((job for job in made if name in made[job].outputs), None)
    if maker is None:
        raise StudyError(f"{file} is not a recorded result of {study_file.name}. Run the study.")
    fault = next((fault for fault in plan.faults(maker) if fault.file == name), None)
    state = f"{fault.state}: {fault.cause}".rstrip(": ") if fault else "current"
    lines = [f"{name}  {_short(made[maker].outputs[name])}  [{state}]"]
    chain = {maker}
    for job in reversed(plan.graph):  # a job comes after all that it reads
        if job in chain:
            chain.update(plan.graph[job])
        if job in chain and job in made:
            lines += _step(job, made[job])
    study = os.path.relpath(study_file)
    script = [sys.executable, str(PROJECT / "scripts" / f"{maker.stage}.py"), study]
    return [
        *lines,
        "",
        f"Remake it, if it is not current:  {shlex.join(['fourfold', 'run', study])}",
        f"Repeat its last step regardless:  {shlex.join([*script, *str(maker).split()[1:]])}",
    ]


def _short(digest: str | None) -> str:
    return f"sha256:{(digest or 'unknown')[:12]}"


def _step(job: Job, receipt: Receipt) -> Iterator[str]:
    stamp = receipt.stamp
    code = f"scripts/{job.stage}.py"
    if job.analysis:
        code += f", {package_of(stamp['settings']['kind']).replace('.', '/')}/{job.stage}.py"
    yield ""
    yield f"← {job}"
    yield f"    code      {code}"
    if job.stage == "ingest":  # later stages share them
        yield f"    settings  {json.dumps(stamp['settings'], ensure_ascii=False)}"
    if stamp["seed"] is not None:
        yield f"    seed      {stamp['seed']}"
    if len(receipt.inputs) > _MOST_LISTED:
        yield f"    read      {len(receipt.inputs)} files that the jobs below wrote"
    else:
        yield from (f"    read      {f}  {_short(h)}" for f, h in receipt.inputs.items())
    yield from (f"    raw data  {f}  {_short(h)}" for f, h in stamp["data"].items())
