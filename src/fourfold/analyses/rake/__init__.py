"""Weights for records that meet census margins."""
