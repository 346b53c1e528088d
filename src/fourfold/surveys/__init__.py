"""Samples with weights, strata and clusters."""
