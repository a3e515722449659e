"""Running sums, intervals and off-policy estimates, as pure functions."""
