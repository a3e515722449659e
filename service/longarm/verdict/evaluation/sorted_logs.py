"""Whether a log's rows were sorted by arm or by outcome, so that each gives the next away."""

from msgspec import Struct

_SURE = 6.0
"""Standard deviations."""
_FEW_ROWS = 50


class Sorting(Struct):
    rows: int = 0
    arm: str = ""
    outcome: float = 0.0
    """Those of the last row."""
    excess: float = 0.0
    squares: float = 0.0
    rises: int = 0
    falls: int = 0

    def add(self, arm: str, probability: float, outcome: float) -> None:
        if self.rows:
            # In the order of time this has a mean of 0, or less where the last arm has no chance.
            term = min((arm == self.arm) / probability, 1e100) - 1
            self.excess, self.squares = self.excess + term, self.squares + term**2
            self.rises += outcome > self.outcome
            self.falls += outcome < self.outcome
        self.rows, self.arm, self.outcome = self.rows + 1, arm, outcome

    @property
    def is_sorted(self) -> bool:
        by_outcome = self.rows > _FEW_ROWS and bool(self.rises) != bool(self.falls)
        return by_outcome or self.excess > _SURE * self.squares**0.5 + 1
