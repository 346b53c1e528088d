"""A score with a known range, some of it missing, in one sample or in arms."""
