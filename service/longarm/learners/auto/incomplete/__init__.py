"""Learns from feedback that arrives before a decision's window ends, or after it has ended.

Such feedback cannot be averaged, since more may follow. But if the arms were alike, then among
decisions of the same age (a cohort), each arm's share of the feedback would equal its share of the
traffic. The departure from that measures the ratios between the arms, however little has arrived.
"""

from longarm.learners.auto.incomplete.revising import IncompleteOutcomes

__all__ = ["IncompleteOutcomes"]
