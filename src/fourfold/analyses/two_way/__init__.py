"""Two binary variables, each of which may be missing."""
