"""Expands aggregated rows, such as impressions and clicks, into one outcome for each trial."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from longarm_table_reader.file import File
from longarm_table_reader.row import FileRow

MOST_TRIALS = 1_000_000

_GOLDEN = 0.6180339887498949
"""The fractional parts of its multiples are spread evenly, so rounding errors cancel across rows.
"""


@dataclass(frozen=True)
class TrialTotals:
    trials: str
    total: str
    """`trials` and `total` are the names of the two columns."""
    are_counts: bool
    """Whether every total could be a count of successes among its row's trials."""
    share: float
    """The share of the trials that is kept."""

    @classmethod
    def of(cls, file: File, rows: Iterable[FileRow], trials: str, total: str) -> Self:
        count, are_counts = 0, True
        for row in rows:
            own, amount = row.number(trials), row.number(total)
            if own < 0 or not own.is_integer():
                raise row.error(trials, f"{own:g} is not a whole number of 0 or more")
            if amount and not own:
                raise row.error(trials, f"0 trials cannot have a total of {amount:g}")
            count += int(own)
            are_counts &= amount.is_integer() and 0 <= amount <= own
        if not count:
            raise file.source.error("no row has a trial", column=trials)
        if not are_counts:
            file.source.note(f"{total!r} is no count, so each trial got its row's mean")
        if count > MOST_TRIALS:
            file.source.note(f"its {count:,} trials were scaled down to about {MOST_TRIALS:,}")
        return cls(trials, total, are_counts, min(1.0, MOST_TRIALS / count))

    def outcomes(self, row: FileRow) -> Iterator[float]:
        trials, total = row.number(self.trials), row.number(self.total)
        rounding = row.position * _GOLDEN % 1 if self.share < 1 else 0
        kept, ones = (int(number * self.share + rounding) for number in (trials, total))
        for at in range(kept):
            if self.are_counts:
                yield float((at + 1) * ones // kept - at * ones // kept)
            else:
                yield total / trials
