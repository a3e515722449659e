"""Measures how often the report makes a false claim, and how soon it names a true winner."""
