"""The reader that keeps the same evidence for each common value of some keys of the context."""

from collections.abc import Sequence

from msgspec import Struct, field, json

from longarm.common.instants import Instant
from longarm.decisions.model import Decision
from longarm.decisions.readers.blocks import BlockReader
from longarm.decisions.readers.entries import Entries
from longarm.decisions.readers.series import Row, Series
from longarm.experiments.model import Experiment
from longarm.statistics.arm_sums import Limits
from longarm.statistics.tally import Block, Budget, Tally

BUDGET = Budget(Limits(100, 10), 3_000, fewest_periods=4, most_periods=32, lift_periods=4)
MOST_VALUES = 16
POOLED = ""
"""The label of the rare values. Any other label is a value as JSON."""

_LONGEST_LABEL = 80
_MOST_WAITING = 200
_LEAST_SHOWN = 30
_LEAST_SHARE = 0.01


class Split(Struct, array_like=True, frozen=True):
    """The traffic by the values of one key."""

    tallies: dict[str, Tally] = {}
    pooled: Tally = field(default_factory=Tally)
    waiting: dict[str, int] = {}
    """How often the commonest pooled values were seen. One may take a rarer value's place."""
    since: dict[str, Instant] = {}
    """For those that did, from when their decisions are no longer among the pooled."""

    def shown(self) -> dict[str, Tally]:
        """The commonest first, and the pooled ones last."""
        total = self.pooled.count + sum(tally.count for tally in self.tallies.values())
        least = max(_LEAST_SHOWN, _LEAST_SHARE * total)
        common = [label for label, tally in self.tallies.items() if tally.count >= least]
        found = self.among(sorted(common, key=lambda label: -self.tallies[label].count))
        return {label: tally for label, tally in found.items() if tally.count}

    def among(self, labels: Sequence[str]) -> dict[str, Tally]:
        """These values' tallies, and all the others pooled."""
        pooled = self.pooled
        for label, tally in self.tallies.items():
            if label not in labels:
                pooled = pooled.joined(tally, BUDGET)
        return {label: self.tallies.get(label, Tally()) for label in labels} | {POOLED: pooled}


class Segments(BlockReader[dict[str, Split]]):
    name = "segments"
    series_type = Series[dict[str, Split]]

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment, {key: Split() for key in experiment.settings.segments})

    def take(self, entries: Entries) -> None:
        if self._empty:
            super().take(entries)

    def labels(self, decision: Decision) -> list[str]:
        context = decision.choice.context or {}
        return [_label(context.get(key)) for key in self._empty]

    def added(self, sums: dict[str, Split], block: Block, rows: Sequence[Row]) -> dict[str, Split]:
        return {key: _added(split, block, rows, at) for at, (key, split) in enumerate(sums.items())}


def _label(value: object) -> str:
    if isinstance(value, dict | list):
        return POOLED
    label = json.encode(int(value) if type(value) is float and value.is_integer() else value)
    return label.decode() if len(label) <= _LONGEST_LABEL else POOLED


def _added(split: Split, block: Block, rows: Sequence[Row], key: int) -> Split:
    tallies, pooled, waiting = dict(split.tallies), split.pooled, dict(split.waiting)
    since, by_label = dict(split.since), dict[str, list[int]]()
    for at, row in enumerate(rows):
        by_label.setdefault(row.labels[key], []).append(at)
    others = by_label.pop(POOLED, [])
    for label, own in by_label.items():
        if label not in tallies and len(tallies) == MOST_VALUES:
            new = [rows[at].serial for at in own if not rows[at].is_change]
            waiting[label] = waiting.get(label, 0) + len(new)
            rarest = min(tallies, key=lambda label: tallies[label].count)
            if not new or waiting[label] <= 2 * tallies[rarest].count + 2:
                others += own
                continue
            pooled = pooled.joined(tallies.pop(rarest), BUDGET)
            del waiting[label]
            since.pop(rarest, None)
            since[label] = min(new)
        # A change goes where the outcome that it replaces was counted.
        earlier = {at for at in own if rows[at].is_change and rows[at].serial < since.get(label, 0)}
        others += sorted(earlier)
        later = [at for at in own if at not in earlier]
        tallies[label] = tallies.get(label, Tally()).with_rows(block, later, BUDGET)
    if len(waiting) > _MOST_WAITING:
        waiting = {label: count - 1 for label, count in waiting.items() if count > 1}
    pooled = pooled.with_rows(block, others, BUDGET) if others else pooled
    return Split(tallies, pooled, waiting, since)
