"""Deciding without the network, as docs/reference/local-protocol.md defines it."""
