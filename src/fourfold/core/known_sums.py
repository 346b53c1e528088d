"""Limits on a table with known sums, for the library and the study file alike."""

MOST_CELLS = 1_000_000
SUM_TOLERANCE = 1e-6  # how far probabilities that should add to 1 may miss it
