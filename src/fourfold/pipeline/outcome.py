"""What a job's log holds."""

from collections.abc import Sequence
from typing import NamedTuple


class Outcome(NamedTuple):
    notes: Sequence[str] = ()
    error: str = ""
    printed: str = ""
