"""Decisions that an SDK makes by itself: the policy that it gets, and what it uploads."""
