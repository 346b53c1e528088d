"""How the Snakefile gets its `Run`. It imports nothing heavy until a worker has been started."""

from collections.abc import Mapping
from typing import Any

from fourfold.pipeline.workers import Workers

launched: Any = None  # the run that `fourfold run` has opened, if that is who runs Snakemake


def run_for(config: Mapping[str, Any], *, cores: int | None, in_charge: bool) -> Any:
    if launched:
        return launched
    workers = Workers(cores or 1, likely=())  # what is due is known before pandas could load
    from fourfold.pipeline.run import open_run

    return open_run(config, workers, in_charge=in_charge)
