"""One outcome with several categories, some of it missing."""
