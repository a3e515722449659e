"""How well, and how cheaply, rankings are made. docs/rankings.md has the results."""
