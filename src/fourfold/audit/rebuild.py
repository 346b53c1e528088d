"""Recomputing a study in a scratch folder, and comparing the results with the stored ones."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from fourfold.audit.agreement import RELATIVE, first_difference
from fourfold.audit.verify import Verdict, other_versions
from fourfold.pipeline.hashes import sha256
from fourfold.pipeline.launcher import launch
from fourfold.pipeline.locations import MANIFEST
from fourfold.pipeline.paths import copy_files
from fourfold.pipeline.plan import Fault, Plan
from fourfold.pipeline.stamps import own_files
from fourfold.pipeline.study import Study, load_study
from fourfold.pipeline.workers import Workers

_TEXT = (".csv", ".tsv", ".txt", ".json", ".yml", ".tex", ".typ", ".bib")


def _copy_of(study: Study, scratch: Path) -> Path:
    """The study file is written anew, as it may name files by their absolute paths."""
    folder = copy_files(own_files(study), study.folder, scratch)
    content = study.header.model_dump(mode="json", exclude_unset=True, exclude={"analyses"})
    content["analyses"] = {
        name: analysis.model_dump(mode="json", exclude_unset=True)
        for name, analysis in study.analyses.items()
    }
    (folder / study.path.name).write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8")
    return folder / study.path.name


def rebuild(plan: Plan, *, cores: int, allow_scripts: bool = False) -> Verdict:
    with TemporaryDirectory(prefix="fourfold-") as scratch:
        copy = _copy_of(plan.study, Path(scratch))
        launch(copy, Workers(cores), cores=cores, allow_scripts=allow_scripts)
        return compare(plan, Plan(load_study(copy)))


def compare(stored: Plan, rebuilt: Plan) -> Verdict:
    faults, rounded, drawn, identical = [], [], [], 0
    for job in rebuilt.graph:
        for file, digest in rebuilt.outputs(job).items():
            path = stored.study.results.path(file)
            if sha256(path) == digest:
                identical += 1
            elif not path.is_file():
                faults.append(Fault(file, "missing"))
            elif path.suffix not in _TEXT or file == MANIFEST:
                drawn.append(file)
            elif difference := first_difference(
                path, rebuilt.study.results.path(file), printed=job.stage in ("render", "publish")
            ):
                faults.append(Fault(file, "differs", difference))
            else:
                rounded.append(file)
    notes = []
    # The same numbers drawn by the same libraries give the same bytes.
    if not rounded and not other_versions(stored):
        faults += [Fault(file, "differs", "from its rebuilt bytes") for file in drawn]
    elif drawn:
        notes.append(
            f"Pictures and documents not compared: {len(drawn)}. Their bytes follow library "
            "versions and last digits; their numbers and text were compared in the other files."
        )
    success = f"Rebuilt: {identical} files are identical"
    if rounded:
        success += f", and {len(rounded)} agree to a relative {RELATIVE:g}"
    return Verdict(faults, notes, f"{success}.")
