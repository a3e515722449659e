"""Experiments: their settings, arms and counts of traffic."""
