"""Assigning the rows of a table, and reporting them. Files and data frames share all of it."""
