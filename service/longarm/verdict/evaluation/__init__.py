"""What each arm, or another policy, would have earned on a log of random choices."""
