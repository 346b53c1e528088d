"""Imputers put in turn: which model each column gets, and how long the chains run."""
