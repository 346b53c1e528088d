import pandas as pd

from fourfold.pipeline.job_files import JobFiles

CODING_COLUMNS = ["file", "column", "value", "rows", "records", "meaning"]


def ingest(bench: JobFiles) -> None:
    """Read an analysis's raw files into input.csv and coding.csv."""
    table, coding = bench.kind_stage()(bench.settings, bench.folder)
    bench.write_table("input", table)
    bench.write_table("coding", pd.DataFrame(columns=CODING_COLUMNS) if coding is None else coding)
