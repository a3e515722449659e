"""The reader that keeps the same evidence for each common value of some keys of the context."""

from collections.abc import Sequence

from msgspec import Struct, field, json

from longarm.decisions.model import Decision
from longarm.decisions.readers.blocks import BlockReader, Row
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

    def shown(self) -> dict[str, Tally]:
        """The commonest first, and the pooled ones last."""
        total = self.pooled.count + sum(tally.count for tally in self.tallies.values())
        found, pooled = {}, self.pooled
        for label, tally in sorted(self.tallies.items(), key=lambda item: -item[1].count):
            if tally.count >= max(_LEAST_SHOWN, _LEAST_SHARE * total):
                found[label] = tally
            else:
                pooled = pooled.joined(tally, BUDGET)
        return found | ({POOLED: pooled} if pooled.count else {})


class Segments(BlockReader[dict[str, Split]]):
    name = "segments"
    sums_type = dict[str, Split]

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment, {key: Split() for key in experiment.settings.segments})

    def take(self, decisions: Sequence[Decision]) -> None:
        if self.closed:
            super().take(decisions)

    def labels(self, decision: Decision) -> list[str]:
        context = decision.choice.offer.context or {}
        return [_label(context.get(key)) for key in self.closed]

    def added(self, sums: dict[str, Split], block: Block, rows: Sequence[Row]) -> dict[str, Split]:
        return {
            key: _added(split, block, [row.labels[at] for row in rows])
            for at, (key, split) in enumerate(sums.items())
        }


def _label(value: object) -> str:
    if isinstance(value, dict | list):
        return POOLED
    label = json.encode(int(value) if type(value) is float and value.is_integer() else value)
    return label.decode() if len(label) <= _LONGEST_LABEL else POOLED


def _added(split: Split, block: Block, labels: Sequence[str]) -> Split:
    tallies, pooled, waiting = dict(split.tallies), split.pooled, dict(split.waiting)
    by_label: dict[str, list[int]] = {}
    for row, label in enumerate(labels):
        by_label.setdefault(label, []).append(row)
    others = by_label.pop(POOLED, [])
    for label, rows in by_label.items():
        if label not in tallies and len(tallies) == MOST_VALUES:
            waiting[label] = waiting.get(label, 0) + len(rows)
            rarest = min(tallies, key=lambda label: tallies[label].count)
            if waiting[label] <= 2 * tallies[rarest].count + 2:
                others += rows
                continue
            pooled = pooled.joined(tallies.pop(rarest), BUDGET)
            del waiting[label]
        tallies[label] = tallies.get(label, Tally()).with_rows(block, rows, BUDGET)
    if len(waiting) > _MOST_WAITING:
        waiting = {label: count - 1 for label, count in waiting.items() if count > 1}
    return Split(tallies, pooled.with_rows(block, others, BUDGET) if others else pooled, waiting)
