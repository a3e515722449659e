"""Runs jobs of any kind, with turns, leases and saved progress."""
