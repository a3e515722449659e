"""Decisions that an SDK made, and could not keep until their upload."""
