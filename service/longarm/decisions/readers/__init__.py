"""Readers of the log. Each derives one kind of state from the outcomes, and is stored
separately."""
