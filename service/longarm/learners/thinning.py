"""Outcomes that count unequally, thinned until those that are left count alike.

If a judge reads one answer in twenty and every failure is reported, one failure in twenty is kept.
So any learner finds the true means, and is no surer of them than the judgements allow. Each arm's
are kept at even intervals (systematic sampling), which adds next to no noise.
"""

from msgspec import Struct

from longarm.learners.memory import MAX_REMEMBERED_ARMS

_SPAN = 1_024
"""The heaviest weight is that of the last one or two spans of so many outcomes."""


class Thinning(Struct, array_like=True):
    heaviest: float = 1.0
    heaviest_in_span: float = 1.0
    count: int = 0
    """In this span."""
    credits: dict[str, float] = {}
    """By arm, how near its next outcome is to being kept."""

    @property
    def keeps_all(self) -> bool:
        """Of those whose weight is 1, and without noting them."""
        return self.heaviest == 1

    def keeps(self, arm: str, weight: float) -> bool:
        self.heaviest = max(self.heaviest, weight)
        if self.keeps_all:
            return True
        credit = self.credits.pop(arm, 0.5) + weight / self.heaviest
        self.credits[arm] = credit % 1
        if len(self.credits) > MAX_REMEMBERED_ARMS:
            del self.credits[next(iter(self.credits))]
        self.heaviest_in_span, self.count = max(self.heaviest_in_span, weight), self.count + 1
        if self.count == _SPAN:
            self.heaviest, self.heaviest_in_span, self.count = self.heaviest_in_span, 1.0, 0
        return credit >= 1
