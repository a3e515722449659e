"""How well, and how cheaply, rankings are made. docs/measurements/features.md has the results."""
