"""What a table with missing entries can and cannot identify."""
