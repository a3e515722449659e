"""Fits a model that an SDK can evaluate to any learner's probabilities on recent contexts."""
