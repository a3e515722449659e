"""Off-policy evaluation: estimates from a log what other choices would have earned."""
