"""Content hashes: they, and never dates, decide what is current."""

import hashlib
from functools import lru_cache
from pathlib import Path

_LARGE = 10_000_000  # bytes


def state_of(path: Path) -> tuple[int, ...] | None:
    """Changes with any write to the file, even one that is later undone."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns


def _hash(path: Path, state: object = None) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


_remembered = lru_cache(maxsize=256)(_hash)


def sha256(path: Path) -> str | None:
    """None where there is no file to read. One process reads a large, unchanged file once."""
    if not path.is_file():
        return None
    state = state_of(path)
    return _remembered(path, state) if state and state[0] > _LARGE else _hash(path)
