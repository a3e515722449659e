"""Puts the features together into one application."""
