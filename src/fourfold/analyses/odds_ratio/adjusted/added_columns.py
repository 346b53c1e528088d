"""The columns that the tidy table adds to the user's own."""

SET, PEOPLE, REFERENCE = "(set)", "(people)", "(reference)"
