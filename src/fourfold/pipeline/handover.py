"""How the Snakefile gets its `Run`. It imports nothing heavy until a worker has been started."""

import atexit
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from fourfold.pipeline.system_errors import plain_errors
from fourfold.pipeline.workers import Workers

launched: Any = None  # the run that `fourfold run` has opened, if that is who runs Snakemake


def run_for(config: Mapping[str, Any], *, cores: int | None, in_charge: bool) -> Any:
    """The launcher percent-encodes `study`, since Snakemake reads --config as YAML."""
    if launched:
        return launched
    workers = Workers(cores or 1, likely=())  # what is due is known before pandas could load
    from fourfold.pipeline.run import Run

    study_file = Path(unquote(str(config.get("study", "study.yaml"))))
    allowed = str(config.get("allow_scripts")).lower() == "true"
    with plain_errors():
        run = Run(study_file, workers, allow_scripts=allowed, in_charge=in_charge)
        if in_charge:
            run.take_charge()
            run.prepare(run.plan.graph)
    atexit.register(run.close)
    return run
