"""How well limits and caps are kept. docs/metrics.md has the results."""
