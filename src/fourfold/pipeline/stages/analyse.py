import numpy as np
import pandas as pd

from fourfold.core.summaries import write_json
from fourfold.pipeline.job_files import JobFiles
from fourfold.pipeline.seeds import seed_of


def analyse(bench: JobFiles) -> None:
    """Turn input.csv, or the simulated parts, into result tables and summary.json."""
    pieces = [
        bench.read_table(job, "input" if job.part is None else f"parts/{job.part}")
        for job in bench.earlier
    ]
    table = pd.concat(pieces, ignore_index=True)
    results = bench.kind_stage()(bench.settings, table, np.random.default_rng(seed_of(bench)))
    for name, frame in results.tables.items():
        bench.write_table(name, frame)
    write_json(bench.output("summary.json"), results.summary)
