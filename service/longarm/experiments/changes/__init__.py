"""The record of what was done to an experiment, and when."""
