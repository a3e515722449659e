"""How well limits and caps are kept. docs/measurements/features.md has the results."""
