"""Longitudinal trials with dropout."""
