"""The one reader: containers, a grid of cells, records, and what their values mean."""
