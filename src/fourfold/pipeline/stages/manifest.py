from fourfold.core.summaries import write_json
from fourfold.pipeline.job_files import JobFiles

FORMAT = 1


def manifest(bench: JobFiles) -> None:
    """Gather all receipts into manifest.json."""
    jobs = {}
    artifacts: dict[str, dict[str, str | None]] = {}
    for job, receipt in bench.earlier.items():
        jobs[str(job)] = {**receipt.stamp, "inputs": receipt.inputs}
        artifacts |= {
            file: {"sha256": digest, "job": str(job)} for file, digest in receipt.outputs.items()
        }
    write_json(
        bench.output("manifest.json"), {"format": FORMAT, "artifacts": artifacts, "jobs": jobs}
    )
