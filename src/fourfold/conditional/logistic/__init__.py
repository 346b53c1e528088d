"""Conditional logistic regression in matched sets."""
