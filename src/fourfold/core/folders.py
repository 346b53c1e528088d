"""Making the folders that a file needs."""

from pathlib import Path


def with_folders(path: Path) -> Path:
    """The same path, once the folders above it exist."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
