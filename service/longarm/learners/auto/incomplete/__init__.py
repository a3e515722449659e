"""Learning from reports that are no whole outcome: those before a window's end, and those after.

They cannot be averaged, since more may follow. But among decisions of one age, each arm's share of
what has been reported would equal its share of the traffic if the arms were alike. A cohort's
departure from that measures the arms' ratios, however little has come yet.
"""

from longarm.learners.auto.incomplete.revising import IncompleteOutcomes

__all__ = ["IncompleteOutcomes"]
