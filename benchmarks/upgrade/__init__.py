"""How a large database of the last release fares when today's code opens it."""
