"""Environments to play in. Each knows its true means, so regret can be measured exactly."""
