"""Synthetic and replayed environments, and a driver that plays them against a real server."""
