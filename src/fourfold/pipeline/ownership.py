"""Which study file a results folder belongs to. Two studies never share one."""

from contextlib import suppress
from pathlib import Path

from fourfold.core.errors import StudyError
from fourfold.pipeline.jobs import Job
from fourfold.pipeline.locations import OWNER, RESULTS
from fourfold.pipeline.plan import Plan
from fourfold.pipeline.results_folder import ResultsFolder, within
from fourfold.pipeline.study import Study, load_study
from fourfold.pipeline.system_errors import file_in_the_way


def _likeness(study: Study) -> int:
    """How many of the stored receipts have this study's settings and title."""
    plan = Plan(study)

    def agrees(job: Job) -> bool:
        receipt = plan.receipt(job)
        then = receipt.stamp.get("settings", {}) if receipt else {}
        if job.analysis is None:
            return then.get("title") == study.header.title
        return then == plan.stamp(job)["settings"]

    return sum(map(agrees, plan.graph))


def owner_of(results: ResultsFolder, preferred: Path) -> Path | None:
    """The study file that the folder names. Failing that, the one beside it that is most like
    its receipts: the file may have been renamed, and release 0.1.0 named none."""
    named = results.parent / results.owner()
    if named.is_file():
        with suppress(StudyError):  # a study with a mistake in it still owns its results
            return named if load_study(named).results == results else None
        return named
    beside = sorted(results.parent.glob("*.y*ml"))
    paths = list(dict.fromkeys([preferred, *beside]))
    if len(paths) == 1:
        return preferred
    likeness = {}
    for path in paths:
        with suppress(StudyError):
            if (study := load_study(path)).results == results:
                likeness[path] = _likeness(study)
    return max(likeness, key=likeness.__getitem__, default=None)


def check_ownership(study: Study) -> None:
    results = study.results
    if message := file_in_the_way(results.path()):
        raise StudyError(message)
    for name in study.ids:
        if results.holds(within(f"{RESULTS}/{name}", OWNER)):
            raise StudyError(f"{results.name}/{name} holds another study. Rename one of the two.")
    if results.owner() == study.path.name or not results.path().exists():
        return
    owner = owner_of(results, study.path)
    if owner and not owner.samefile(study.path):
        raise StudyError(
            f"{results.name}/ holds the results of {owner.name}. Give {study.path.name} a folder "
            "of its own, with a line such as `results: results-2`."
        )
