"""Experiments of real size: small lifts, up to millions of decisions, and a look each day."""
