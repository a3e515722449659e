"""Readers of the log: whatever follows from the settled outcomes, each kept on its own."""
