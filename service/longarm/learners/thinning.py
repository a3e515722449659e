"""Turns outcomes with unequal weights into a subsample in which all count equally.

For example, if a judge reads one answer in twenty but every failure is reported, one failure in
twenty is kept. Any learner then finds the true means, and is no more certain than the judged
answers allow. Each arm's outcomes are kept at even intervals (systematic sampling), which adds
almost no noise.
"""

from msgspec import Struct

from longarm.learners.memory import MAX_REMEMBERED_ARMS

_SPAN = 1_024
"""The heaviest weight is taken over the last one or two spans of this many outcomes."""


class Thinning(Struct, array_like=True):
    heaviest: float = 1.0
    heaviest_in_span: float = 1.0
    count: int = 0
    """The number of outcomes in this span."""
    credits: dict[str, float] = {}
    """For each arm, the weight since it last had an outcome kept, as a share of the heaviest."""

    @property
    def keeps_all(self) -> bool:
        """Whether outcomes of weight 1 are all kept, so that `keeps` need not be called."""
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
