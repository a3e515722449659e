"""Imports outcomes from before the experiment."""
