"""Simulations of how often intervals after imputation cover the truth."""
