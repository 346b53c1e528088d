"""Starting a study from a copy of the default one."""

import shutil
from pathlib import Path

from fourfold.core.errors import StudyError
from fourfold.core.locations import PROJECT
from fourfold.pipeline.study import load_study


def copy_default_study(folder: Path) -> Path:
    study = load_study(PROJECT / "study.yaml")
    data = {file for analysis in study.analyses.values() for file in analysis.data_files()}
    files = ["study.yaml", "data/README.md", *sorted(data)]
    if taken := [file for file in files if (folder / file).exists()]:
        raise StudyError(f"{folder / taken[0]} exists already. Choose a new folder.")
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(PROJECT / file, folder / file)
    return folder / "study.yaml"
