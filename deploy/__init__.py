"""Checks of what is shipped for running Longarm."""
