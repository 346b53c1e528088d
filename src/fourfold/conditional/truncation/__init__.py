"""Right-truncated times."""
