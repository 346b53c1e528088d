"""How conclusions move with assumptions about the missing."""
