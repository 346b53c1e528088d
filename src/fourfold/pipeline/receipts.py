"""A finished job's receipt: its stamp, and the hash of each file that it read and wrote."""

from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ValidationError

from fourfold.pipeline.locations import RESULTS


def _inside_results(name: str) -> str:
    # A receipt may come from a stranger, and the files it names get moved or deleted.
    parts = PurePosixPath(name).parts
    if parts[:1] != (RESULTS,) or ".." in parts or "\\" in name:
        raise ValueError("not a result")
    return name


ResultPath = Annotated[str, AfterValidator(_inside_results)]


class Receipt(BaseModel):
    """Paths are relative to the study's folder."""

    format: Literal[1] = 1
    stamp: dict[str, Any]
    inputs: dict[ResultPath, str | None]
    outputs: dict[ResultPath, str | None]
    # CSV cannot tell the label 1 from the number, so each table's column types are kept here.
    columns: dict[ResultPath, dict[str, str]]


def read_receipt(path: Path) -> Receipt | None:
    """None if it is absent or damaged: either way the job is due."""
    try:
        return Receipt.model_validate_json(path.read_bytes())
    except (OSError, ValidationError):
        return None
