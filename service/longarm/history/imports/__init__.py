"""Outcomes from before the experiment."""
