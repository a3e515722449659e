"""Measures the server under load, as ratios to a bare FastAPI route that is measured in turn."""
