"""Learns what the context and the arms' features add to a loss, without a schema."""
