"""Which results are current. The Snakefile, the launcher and `verify` all ask here."""

from functools import cache
from typing import NamedTuple

from fourfold.pipeline.job_files import Task
from fourfold.pipeline.jobs import PUBLISH, Job, job_graph
from fourfold.pipeline.locations import RESULTS
from fourfold.pipeline.receipts import Receipt
from fourfold.pipeline.stamps import Stamper, changes, describe_change
from fourfold.pipeline.study import Study


class Fault(NamedTuple):
    file: str
    state: str  # missing, edited or out of date
    cause: str = ""


class Plan:
    """The state of a study's results when each job is first asked about."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.graph = job_graph(study)
        stamper = Stamper(study)
        self._sha256 = stamper.sha256
        self.stamp = cache(stamper)
        self.receipt = cache(self._receipt)
        self.faults = cache(self._faults)
        self.is_due = cache(self._is_due)

    def _receipt(self, job: Job) -> Receipt | None:
        receipt = self.study.results.receipt(job.receipt)
        files = receipt.outputs if receipt else ()
        # A renamed folder holds the receipts of another id, which had another random stream.
        return receipt if all(file.startswith(f"{job.folder}/") for file in files) else None

    def outputs(self, job: Job) -> dict[str, str | None]:
        """The hash of each file that the job wrote, if it has run."""
        receipt = self.receipt(job)
        return receipt.outputs if receipt else {}

    def task(self, job: Job, *, allow_scripts: bool = False) -> Task:
        study = self.study
        return Task(
            job, self.stamp(job), self.graph[job], study.path.name, study.results, allow_scripts
        )

    def _is_due(self, job: Job) -> bool:
        if job == PUBLISH and self.departed_receipts():  # so that a run starts, and clears them
            return True
        earlier = map(self.is_due, self.graph[job])
        return any(earlier) or bool(self.faults(job) or self.other_versions(job))

    def departed_receipts(self) -> list[str]:
        """Receipts of jobs that the study no longer has."""
        results = self.study.results
        current = {job.receipt.casefold(): job.receipt for job in self.graph}

        def is_current(name: str) -> bool:  # on Windows and macOS, A and a are one folder
            twin = results.path(current.get(name.casefold(), RESULTS))
            return twin.is_file() and twin.samefile(results.path(name))

        def is_of_its_folder(name: str) -> bool:
            receipt, folder = results.receipt(name), name.rpartition("stamps/")[0].casefold()
            return bool(receipt and all(f.casefold().startswith(folder) for f in receipt.outputs))

        return [n for n in results.receipt_names() if not is_current(n) and is_of_its_folder(n)]

    def other_versions(self, job: Job) -> dict[str, tuple[str | None, str]]:
        """Libraries whose version has changed since the job ran, with both versions."""
        receipt = self.receipt(job)
        if receipt is None:
            return {}
        then, now = receipt.stamp.get("libraries", {}), self.stamp(job)["libraries"]
        return {name: (then.get(name), now[name]) for name in now if then.get(name) != now[name]}

    def _faults(self, job: Job) -> list[Fault]:
        receipt = self.receipt(job)
        if receipt is None:
            if self._sha256(self.study.results.path(job.product)) is None:
                return [Fault(job.product, "missing")]
            return [Fault(job.product, "out of date", f"{job.receipt} is missing or damaged")]
        cause = self._change_since(job, receipt)
        faults = []
        for file, written in receipt.outputs.items():
            found = self._sha256(self.study.results.path(file))
            if found != written:
                faults.append(Fault(file, "edited" if found else "missing"))
            elif cause:
                faults.append(Fault(file, "out of date", cause))
        return faults

    def _change_since(self, job: Job, receipt: Receipt) -> str:
        for part, changed in changes(receipt.stamp, self.stamp(job)).items():
            if part != "libraries":
                return describe_change(part, changed)
        inputs: dict[str, str | None] = {}
        for earlier in self.graph[job]:
            if self.faults(earlier):
                return f"it rests on `{earlier}`, which is not current"
            inputs |= self.outputs(earlier)
        return "" if inputs == receipt.inputs else "its inputs were remade"
