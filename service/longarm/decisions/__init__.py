"""Acting and feedback: the log of decisions, and the learner that reads it."""
