"""A mean, a proportion or a regression from a table with missing values."""
