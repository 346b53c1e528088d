"""Checking a study that someone else ran: verify, rebuild, explain and diff."""
