"""Detects a log that was sorted by arm or by outcome, in which each row predicts the next."""

from msgspec import Struct

_SORTED_Z = 6.0
"""By how many standard deviations an arm must repeat more often than its probability implies."""
_FEW_ROWS = 50


class Sorting(Struct):
    rows: int = 0
    arm: str = ""
    outcome: float = 0.0
    """`arm` and `outcome` are those of the previous row."""
    excess: float = 0.0
    squares: float = 0.0
    rises: int = 0
    falls: int = 0

    def add(self, arm: str, probability: float, outcome: float) -> None:
        if self.rows:
            # In a log that is in time order, this term has a mean of at most 0.
            term = min((arm == self.arm) / probability, 1e100) - 1
            self.excess, self.squares = self.excess + term, self.squares + term**2
            self.rises += outcome > self.outcome
            self.falls += outcome < self.outcome
        self.rows, self.arm, self.outcome = self.rows + 1, arm, outcome

    @property
    def is_sorted(self) -> bool:
        by_outcome = self.rows > _FEW_ROWS and bool(self.rises) != bool(self.falls)
        return by_outcome or self.excess > _SORTED_Z * self.squares**0.5 + 1
