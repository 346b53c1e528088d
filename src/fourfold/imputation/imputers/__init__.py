"""Ways to fill in a column."""
