"""Confidence limits for bounds."""
