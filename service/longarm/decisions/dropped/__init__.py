"""Decisions that an SDK made, but had to drop before it could upload them."""
