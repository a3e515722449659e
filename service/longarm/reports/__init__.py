"""Builds an experiment's report: the totals, the verdict and the warnings."""
