import sys

from fourfold.pipeline.jobs import Job
from fourfold.core.locations import PROJECT
from fourfold.pipeline.locations import MANIFEST, PAPER, REPORT
from fourfold.pipeline.run import open_run
from fourfold.pipeline.study import ID

RUN = open_run(config.get("study", "study.yaml"), in_charge=workflow.is_main_process)
PYTHON, SCRIPTS, STUDY = sys.executable, str(PROJECT / "scripts"), str(RUN.study_file)


def job_of(stage, wildcards):
    part = wildcards.get("part")
    return Job(stage, wildcards.get("id"), None if part is None else int(part))


def inputs_of(stage):
    """Receipts say which jobs are due, so the dates of a current job's inputs are ignored."""

    def files(wildcards):
        job = job_of(stage, wildcards)
        return [file if RUN.is_due(job) else ancient(file) for file in RUN.inputs(job)]

    return files


def stamp_of(stage):
    return lambda wildcards: RUN.stamp(job_of(stage, wildcards))


wildcard_constraints:
    id=ID,
    part=r"\d+",


onstart:
    RUN.start()


onsuccess:
    RUN.finish()
