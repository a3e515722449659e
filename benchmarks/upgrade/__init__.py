"""Measures how a large database of the first release fares when today's code upgrades it."""
