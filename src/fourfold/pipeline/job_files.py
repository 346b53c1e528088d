"""What a running job may read and write. Its outputs appear only when all are complete."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fourfold.analyses.registry import module_of
from fourfold.analyses.settings import Analysis
from fourfold.core.errors import StudyError
from fourfold.pipeline.hashes import sha256
from fourfold.pipeline.jobs import Job, graph_of, jobs_of
from fourfold.pipeline.locations import RESULTS
from fourfold.pipeline.messages import NOTE, tell
from fourfold.pipeline.receipts import Receipt, is_result, read_receipt
from fourfold.pipeline.stamps import Stamp

if TYPE_CHECKING:
    import pandas as pd


class JobFiles:
    def __init__(self, job: Job, stamp: Stamp, folder: Path, staging: Path) -> None:
        self.job, self.stamp, self.folder = job, stamp, folder
        self._staging = staging
        self._outputs: list[str] = []
        self._columns: dict[str, dict[str, str]] = {}
        self.earlier = {job: self._finished(job) for job in self._earlier_jobs()}

    @property
    def results(self) -> Path:
        """The study's results folder."""
        return self.folder / RESULTS

    def path(self, file: str) -> Path:
        """Where a file that a receipt names, such as results/a/input.csv, is on the disk."""
        return self.results / file.removeprefix(f"{RESULTS}/")

    def note(self, message: str) -> None:
        """Tells the user something that is no failure."""
        tell(NOTE, message)

    @cached_property
    def settings(self) -> Analysis:
        raw = {key: value for key, value in self.stamp["settings"].items() if key != "figures"}
        return module_of(raw["kind"], "settings").Settings.model_validate(raw)

    def kind_stage(self) -> Any:
        """The kind's function for this stage: `ingest` in its `ingest.py`, and so on."""
        return getattr(module_of(self.stamp["settings"]["kind"], self.job.stage), self.job.stage)

    def _earlier_jobs(self) -> list[Job]:
        if self.job.analysis:
            return jobs_of(self.job.analysis, self.settings.part_count())[self.job]
        return graph_of(self.stamp["settings"]["analyses"])[self.job]

    def _finished(self, job: Job) -> Receipt:
        receipt = read_receipt(self.folder / job.receipt)
        if receipt is None:
            raise StudyError(f"`{job}` has not run yet. Run it first.")
        return receipt

    def read_table(self, job: Job, name: str) -> "pd.DataFrame":
        """A table that an earlier job wrote."""
        from fourfold.pipeline.tables import read_table  # deferred: not every job needs pandas

        file = f"{job.folder}/{name}.csv"
        return read_table(self.folder / file, self.earlier[job].columns[file])

    def read_tables(self, job: Job) -> "dict[str, pd.DataFrame]":
        names = [Path(file).stem for file in self.earlier[job].columns]
        return {name: self.read_table(job, name) for name in names}

    def output(self, name: str) -> Path:
        """Where to write the file that will become `name` in this job's results folder."""
        file = f"{self.job.folder}/{name}"
        if file in self._outputs:
            raise RuntimeError(f"{file} is written twice")
        self._outputs.append(file)
        path = self._staging / file
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write_table(self, name: str, frame: "pd.DataFrame") -> None:
        from fourfold.pipeline.tables import write_table

        types = write_table(self.output(f"{name}.csv"), frame)
        self._columns[self._outputs[-1]] = types

    def commit(self) -> None:
        """Moves the outputs into place, the receipt last, so a crash leaves the job due."""
        receipt = Receipt(
            stamp=dict(self.stamp),
            inputs={f: h for made in self.earlier.values() for f, h in made.outputs.items()},
            outputs={file: sha256(self._staging / file) for file in self._outputs},
            columns=self._columns,
        )
        staged = self._staging / self.job.receipt
        staged.parent.mkdir(parents=True, exist_ok=True)
        staged.write_text(receipt.model_dump_json(indent=1) + "\n", encoding="utf-8", newline="\n")
        previous = read_receipt(self.folder / self.job.receipt)
        for file in set(previous.outputs if previous else ()) - set(self._outputs):
            if is_result(self.folder, file):
                (self.folder / file).unlink()
        for file in [*self._outputs, self.job.receipt]:
            (self.folder / file).parent.mkdir(parents=True, exist_ok=True)
            (self._staging / file).replace(self.folder / file)
