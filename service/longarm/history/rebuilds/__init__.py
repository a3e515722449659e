"""Reads the log again after a void, an import or a change of learner."""
