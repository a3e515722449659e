"""Exports the log for people and other programs."""
