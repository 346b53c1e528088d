"""Where the package's own files are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
# In a checkout the workflow is at the top; a wheel carries it inside the package.
PROJECT = PACKAGE / "_project" if (PACKAGE / "_project").is_dir() else PACKAGE.parents[1]
TEMPLATES = PROJECT / "workflow" / "paper"
