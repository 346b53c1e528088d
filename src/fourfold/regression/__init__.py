"""Formulas, designs and model families, fitted in batches under weights."""
