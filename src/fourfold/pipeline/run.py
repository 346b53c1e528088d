"""The Snakefile's view of a study: it makes Snakemake run exactly the jobs that are due.

Snakemake trusts dates and its own records, which a copy, a crash or an edit by hand can fool.
So each job also reads a trigger file, and a due job's receipt is dated before that trigger.
Only dates change, so a dry run harms nothing. Raw data are hashed into stamps and are not
declared as inputs: Snakemake fails a job whose input is dated in the future, as unzipped files are.
"""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote
from uuid import uuid4

from filelock import FileLock, Timeout

from fourfold.core.errors import FourfoldError, StudyError
from fourfold.pipeline.jobs import Job
from fourfold.pipeline.locations import STATE
from fourfold.pipeline.messages import ERROR, tell
from fourfold.pipeline.outdated import drop_superseded, set_aside_outdated
from fourfold.pipeline.plan import Plan
from fourfold.pipeline.study import load_study

TRIGGER = f"{STATE}/trigger"
_LONG_AGO = 10**9  # seconds after 1970; zip files cannot hold dates before 1980
_LARGE_FILE = 20_000_000  # bytes
_LONGEST_STAMP = 100_000  # bytes; it travels as one argument of a command


class Run:
    """`in_charge` is false on a cluster node, which reads the Snakefile again for one job."""

    def __init__(self, study_file: Path, *, in_charge: bool) -> None:
        self.study_file = study_file.absolute()
        self._in_charge = in_charge
        if in_charge:
            self._take_charge()
        self._plan = Plan(load_study(study_file))

    def _take_charge(self) -> None:
        self._lock = FileLock(f"{STATE}/lock")
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise StudyError(
                "Another run is working in this folder. Wait for it to end, or stop it."
            ) from None
        Path(TRIGGER).write_text(uuid4().hex)  # Snakemake skips an input whose content is as before
        os.utime(TRIGGER, (_LONG_AGO + 60, _LONG_AGO + 60))

    def is_due(self, job: Job) -> bool:
        return self._in_charge and self._plan.is_due(job)

    def inputs(self, job: Job) -> list[str]:
        if job not in self._plan.graph:
            raise StudyError(f"The study has no job `{job}`.")
        earlier = self._plan.graph[job]
        files = [file for each in earlier for file in (each.product, each.receipt)]
        if self.is_due(job):
            _backdate(job.receipt)
            for file in filter(_is_postdated, files):
                _backdate(file)
        return [*files, TRIGGER]

    def stamp(self, job: Job) -> str:
        stamp = json.dumps(self._plan.stamp(job))
        if len(stamp) > _LONGEST_STAMP:
            raise StudyError(f"The settings of `{job}` pass 100 kB. Move tables into data files.")
        return stamp

    def reading_threads(self, analysis: str) -> int:
        """The reader's threads pay only on a large file. No result depends on their number."""
        study = self._plan.study
        files = (study.folder / file for file in study.analyses[analysis].data_files())
        return 4 if any(f.is_file() and f.stat().st_size > _LARGE_FILE for f in files) else 1

    def start(self) -> None:
        set_aside_outdated(self._plan)

    def finish(self) -> None:
        drop_superseded(self._plan.study.folder)


def _backdate(file: str) -> None:
    with suppress(FileNotFoundError):
        os.utime(file, (_LONG_AGO, _LONG_AGO))


def _is_postdated(file: str) -> bool:
    return Path(file).exists() and Path(file).stat().st_mtime > time.time()


def open_run(study_file: str, *, in_charge: bool) -> Run:
    """The launcher percent-encodes `study_file`, since Snakemake reads --config as YAML."""
    try:
        return Run(Path(unquote(study_file)), in_charge=in_charge)
    except (FourfoldError, OSError) as error:
        tell(ERROR, str(error))
        sys.exit(1)
