"""Erasure, retention, and the rows of experiments that were reset or deleted."""
