"""Running Snakemake for the user: progress instead of its log, and causes instead of tracebacks."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from threading import Thread
from typing import TextIO
from urllib.parse import quote

from fourfold.core.errors import StudyError
from fourfold.core.locations import PROJECT
from fourfold.pipeline.jobs import MANIFEST_JOB, Job
from fourfold.pipeline.locations import OUTDATED, PAPER, RESULTS, STATE
from fourfold.pipeline.messages import ERROR, NOTE
from fourfold.pipeline.mistakes import nearest
from fourfold.pipeline.plan import Plan
from fourfold.pipeline.study import load_study

LOG = f"{STATE}/run.log"
_STDERR = 2


class Watcher:
    """Reads Snakemake's output. With `echo` it is all shown, as for a dry run."""

    def __init__(self, *, echo: bool) -> None:
        self.lines: list[str] = []
        self.errors: list[str] = []
        self._echo = echo
        self.jobs: dict[str, str] = {}
        self._finished = ""

    def watch(self, source: TextIO, screen: TextIO) -> None:
        for line in source:
            self.lines.append(line)
            if shown := self._digest(line):
                with suppress(BrokenPipeError):  # the run outlives a closed `| head`
                    print(shown, end="", file=screen, flush=True)

    def _digest(self, line: str) -> str:
        if line.startswith(ERROR):
            self.errors.append(line.removeprefix(ERROR).rstrip())
        elif self._echo:
            return line
        elif line.startswith(NOTE):
            return f"Note: {line.removeprefix(NOTE)}"
        elif started := re.match(r"Job (\d+): (.*)", line):
            self.jobs[started[1]] = started[2]
        elif finished := re.match(r"Finished jobid: (\d+)", line):
            self._finished = self.jobs.get(finished[1], "done")
        elif steps := re.match(r"(\d+) of (\d+) steps", line):
            return f"[{steps[1]:>{len(steps[2])}}/{steps[2]}] {self._finished}\n"
        return ""


@contextmanager
def _errors_through(watcher: Watcher) -> Iterator[None]:
    """Redirects the descriptor, not `sys.stderr`, to catch what the jobs write as well."""
    read, write = os.pipe()
    with (
        os.fdopen(read, errors="replace") as source,
        os.fdopen(os.dup(_STDERR), "w", errors="replace") as screen,
    ):
        reader = Thread(target=watcher.watch, args=(source, screen))
        reader.start()
        os.dup2(write, _STDERR)
        os.close(write)
        try:
            yield
        finally:
            sys.stdout.flush()
            os.dup2(screen.fileno(), _STDERR)
            reader.join()


def _snakemake(study: Path, arguments: Sequence[str], watcher: Watcher) -> bool:
    """Runs in this process, so that killing the launcher leaves no scheduler holding the lock."""
    from snakemake.cli import main  # deferred: a run with nothing to do never needs it

    fixed = [
        "--snakefile",
        str(PROJECT / "Snakefile"),
        "--config",
        f"study=./{quote(study.name)}",
    ]
    fixed += ["--workflow-profile", str(PROJECT / "profiles" / "default")]
    with chdir(study.parent), _errors_through(watcher):
        try:
            main([*fixed, *arguments])
        except SystemExit as stop:
            return not stop.code
    return True


def _profile_paths(arguments: Sequence[str]) -> list[str]:
    """`--profile slurm` means the shipped profile, unless a folder here has that name."""
    resolved = list(arguments)
    for index, word in enumerate(arguments[:-1]):
        if word == "--profile":
            places = (Path(arguments[index + 1]), PROJECT / "profiles" / arguments[index + 1])
            if folder := next(filter(Path.is_dir, places), None):
                resolved[index + 1] = str(folder.absolute())
    return resolved


def launch(path: Path, *, cores: int, only: Sequence[str] = (), extra: Sequence[str] = ()) -> str:
    """Brings the results up to date, and returns a line that says where they are."""
    plan = Plan(load_study(path))
    for name in only:
        if name not in plan.study.analyses:
            raise StudyError(
                f"{path} has no analysis {name!r}. {nearest(name, plan.study.analyses)}"
            )
    goals = [Job("render", name) for name in only] or [MANIFEST_JOB]
    place = ", ".join(str(path.parent / RESULTS / name) for name in only)
    where = f"The results are in {place}" if only else f"The paper is {path.parent / PAPER}"
    if not extra and not any(map(plan.is_due, goals)):
        return f"Nothing to do. {where}"

    watcher = Watcher(echo=bool(extra))
    arguments = [*(goal.product for goal in goals if only), "--cores", str(cores)]
    succeeded = _snakemake(plan.study.path, [*arguments, *_profile_paths(extra)], watcher)
    if any(line.startswith("Building DAG") for line in watcher.lines):
        with suppress(OSError):  # on a full disk the causes matter more than the log
            (path.parent / LOG).write_text("".join(watcher.lines), encoding="utf-8")
    if not succeeded:
        raise StudyError(_failure(watcher, path.parent))
    # Extra arguments may have asked for a dry run or for other targets.
    return "" if extra and any(map(Plan(plan.study).is_due, goals)) else where


def _unmarked_causes(watcher: Watcher) -> list[str]:
    """For a failure of Snakemake's own, or a job that died before it could say why."""
    log = "".join(watcher.lines)
    if system_error := re.search(r"\[Errno \d+\] ([\w /]+)", log):
        return [f"{system_error[1]}. Check the space and permissions of the study's folder."]
    failed = dict.fromkeys(re.findall(r"Error in rule \w+:\s+(?:message: .*\s+)?jobid: (\d+)", log))
    stopped = [f"{watcher.jobs.get(job)}: stopped, perhaps for lack of memory." for job in failed]
    return stopped or [line.rstrip()[:300] for line in watcher.lines if line.strip()][-3:]


def _failure(watcher: Watcher, folder: Path) -> str:
    if any("on user request" in line for line in watcher.lines):
        return "The run was interrupted. The same command carries on from here."
    causes = list(dict.fromkeys(watcher.errors)) or _unmarked_causes(watcher)
    if any(line.startswith("Error in rule") for line in watcher.lines):
        causes.append(f"The full log is {folder / LOG}")
        if (folder / OUTDATED / "paper.pdf").exists() and not (folder / PAPER).exists():
            causes.append(f"There is no current paper. The last one is in {folder / OUTDATED}")
    return "\n".join(causes)
