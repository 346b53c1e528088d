"""Moving results that are no longer current out of the way, before a run starts."""

from contextlib import suppress

from fourfold.pipeline.hashes import sha256
from fourfold.pipeline.jobs import MANIFEST_JOB, PUBLISH
from fourfold.pipeline.locations import MANIFEST, OUTDATED, RESULTS
from fourfold.pipeline.plan import Plan
from fourfold.pipeline.results_folder import ResultsFolder, within


def set_aside_outdated(plan: Plan) -> list[str]:
    """Only files that a receipt lists are moved. Returns where those that differed are kept."""
    results = plan.study.results
    kept: list[str] = []
    if plan.is_due(PUBLISH) and not plan.receipt(PUBLISH):
        kept += map(results.keep, _paper_without_receipts(results))
    due = [job.receipt for job in (PUBLISH, MANIFEST_JOB) if plan.is_due(job)]
    for name in [*plan.departed_receipts(), *due]:
        if receipt := results.receipt(name):
            _drop_aside(results, name)
            for file in filter(results.holds, [*receipt.outputs, name]):
                aside = within(OUTDATED, file)
                if file != name and results.is_foreign(file, receipt.outputs[file]):
                    kept.append(results.keep(file))
                    continue
                if results.is_foreign(aside, sha256(results.path(file))):
                    kept.append(results.keep(aside))
                results.move(file, aside)
    return kept


def drop_superseded(results: ResultsFolder) -> None:
    """Deletes the set-aside paper, report and manifest once new ones stand in their place."""
    for job in (PUBLISH, MANIFEST_JOB):
        if results.holds(job.receipt):
            _drop_aside(results, job.receipt)


def _drop_aside(results: ResultsFolder, name: str) -> None:
    if old := results.receipt(within(OUTDATED, name)):
        for file, digest in old.outputs.items():
            aside = within(OUTDATED, file)
            if results.holds(aside) and not results.is_foreign(aside, digest):
                results.delete(aside)
        results.delete(within(OUTDATED, name))


def _paper_without_receipts(results: ResultsFolder) -> list[str]:
    """A study may be shared with its manifest and no stamps. Its paper must not pass as current."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        files = {
            RESULTS + file.removeprefix(results.name): artifact["sha256"]
            for file, artifact in results.read_object(MANIFEST)["artifacts"].items()
            if artifact["job"] == str(PUBLISH)
        }
        ours = [f for f in files if results.holds(f) and not results.is_foreign(f, files[f])]
        return [*ours, MANIFEST] if ours and not results.receipt(MANIFEST_JOB.receipt) else ours
    return []
