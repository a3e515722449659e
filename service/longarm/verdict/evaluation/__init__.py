"""Off-policy evaluation: what an arm or a policy would have earned on a log of random choices."""
