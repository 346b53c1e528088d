"""Not a kind: what the kinds that take a survey's design share."""
