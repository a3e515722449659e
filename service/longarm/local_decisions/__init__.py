"""Decisions that an SDK makes itself: the policy that it downloads, and what it uploads."""
