"""The log as people and other programs read it."""
