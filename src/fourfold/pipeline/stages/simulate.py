from fourfold.pipeline.job_files import JobFiles
from fourfold.pipeline.seeds import seed_of


def simulate(bench: JobFiles) -> None:
    """Run one part of an analysis's replicates."""
    (ingest,) = bench.earlier
    table, part = bench.read_table(ingest, "input"), bench.job.part
    replicates = bench.kind_stage()(bench.settings, table, part, seed_of(bench))
    bench.write_table(f"parts/{part}", replicates)
