"""What other choices would have earned, from a log. Nothing is changed."""
