"""Corroboration curves, level sets and assurance."""
