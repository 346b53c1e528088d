"""The command line that all stage scripts share."""

import argparse
import atexit
import gc
import json
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from fourfold.core.errors import FourfoldError, StudyError
from fourfold.pipeline.job_files import JobFiles
from fourfold.pipeline.jobs import Job, job_graph
from fourfold.pipeline.locations import STAGING
from fourfold.pipeline.messages import ERROR, tell
from fourfold.pipeline.stamps import Stamp, Stamper
from fourfold.pipeline.study import load_study

Stage = Callable[[JobFiles], None]


def run_job(stage: Stage, job: Job, stamp: Stamp, folder: Path) -> None:
    (folder / STAGING).mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder / STAGING) as staging:
        bench = JobFiles(job, stamp, folder, Path(staging))
        stage(bench)
        bench.commit()


def _stamp_from_study(path: Path, job: Job) -> Stamp:
    study = load_study(path)
    if job not in job_graph(study):
        raise StudyError(f"{path} has no such job. Its ids are {', '.join(study.analyses)}.")
    return Stamper(study)(job)


def main(stage: Stage) -> None:
    atexit.register(gc.freeze)  # collecting the libraries' objects at exit is a tenth of a job
    parser = argparse.ArgumentParser(description=stage.__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("analysis", nargs="?", help="its id; omitted for publish and manifest")
    parser.add_argument("part", nargs="?", type=int, help="for simulate only")
    parser.add_argument("--stamp", type=json.loads, help="given by the workflow")
    arguments = parser.parse_args()
    job = Job(stage.__name__, arguments.analysis, arguments.part)
    try:
        stamp = arguments.stamp or _stamp_from_study(arguments.study, job)
        run_job(stage, job, stamp, arguments.study.parent)
    except FourfoldError as error:
        cause = str(error)
    except OSError as error:
        cause = f"{error.strerror or error}. Check the space and permissions of results/."
    except Exception as error:
        traceback.print_exc()
        cause = f"a fault in fourfold ({error!r:.300}). The log has the traceback."
    else:
        return
    tell(ERROR, f"{job}: {cause}")
    sys.exit(1)
