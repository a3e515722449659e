"""Deciding without the network. docs/local-protocol.md defines what is implemented here."""
