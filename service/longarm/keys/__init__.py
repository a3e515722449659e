"""Keys, their roles and rate limits, and the guard in front of every route."""
