"""What the evidence shows about the arms. The verdict words it, and `goal: "decide"` acts on it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from longarm.common.instants import Instant
from longarm.decisions.readers.segments import Split
from longarm.experiments.settings import ExperimentSettings
from longarm.statistics.allocation import EVEN, Allocation, all_to_the_leader, towards_a_verdict
from longarm.statistics.comparisons import Table
from longarm.statistics.intervals import ALPHA
from longarm.statistics.leader import Lead, find_lead, lead_of, offered_lately
from longarm.statistics.periods import Period
from longarm.statistics.tally import Tally

_CHANCE_OF_HOLDING_BACK = 0.2
"""That luck alone, in some segment, holds back a verdict that is right for all of them."""


@dataclass(frozen=True)
class Findings:
    """Of a whole experiment, or of one segment."""

    settings: ExperimentSettings
    tally: Tally
    splits: Mapping[str, Split]
    removed: Collection[str] = ()
    mature_until: Instant | None = None
    """Later decisions still wait for much of their feedback."""
    unreliable: Collection[str] = ()
    """Arms whose outcomes are not coming in as the others' are."""
    alpha: float = ALPHA
    seen_elsewhere: Collection[str] = ()
    """A segment that is not offered one of these arms does not wait for it."""

    @cached_property
    def table(self) -> Table:
        return Table(self.tally.arms)

    @cached_property
    def arms(self) -> list[str]:
        """Those in the running: the active ones, and those that requests have brought lately."""
        active = {arm.name: arm.status == "active" for arm in self.settings.arms}
        awaited = [name for name in active if name not in self.seen_elsewhere]
        names = dict.fromkeys([*awaited, *offered_lately(self.table)])
        return [name for name in names if active.get(name, name not in self.removed)]

    @cached_property
    def lead(self) -> Lead | None:
        return find_lead(self.table, self.arms, self.mature(self.tally.arms), self.alpha)

    @cached_property
    def tied(self) -> list[str]:
        """The best arms, where they are proven to be within the tolerance of each other."""
        others = self.lead.tied_with(self.settings.tolerance) if self.lead else []
        tied = sorted([self.lead.arm, *others]) if self.lead and others else []
        return [] if any(arm in self.unreliable for arm in tied) else tied

    @cached_property
    def winner(self) -> str | None:
        """The arm that is proven best on average."""
        lead = self.lead
        if lead and lead.is_proven and lead.arm not in self.unreliable:
            return None if self.may_cost_later_visits else lead.arm
        return None

    @cached_property
    def may_cost_later_visits(self) -> bool:
        """Arms are compared decision by decision. Where subjects come back, and the holdout shows
        far less gain than that promises, the leader may only be bringing their outcomes forward."""
        holdout, periods, lead = self.settings.holdout, self.tally.groups, self.lead
        if not (holdout and periods and lead and holdout.arm and holdout.arm in lead.rivals):
            return False
        sums = sum((period.sums for period in periods[1:]), periods[0].sums)
        summed = self.settings.feedback.combine == "sum"
        seen = self.settings.sign * sums.gap_per_decision(summed)
        promised = lead.gain_over(holdout.arm)
        return sums.subjects_return() and promised > 0 and seen < promised / 2

    @cached_property
    def segments(self) -> dict[str, dict[str, "Findings"]]:
        """By key and label. Their claims share one chance of error."""
        shown = {key: split.shown() for key, split in self.splits.items()}
        alpha = self.alpha / max(sum(map(len, shown.values())), 1)
        seen = set(self.table.arms)
        return {
            key: {
                label: replace(self, tally=tally, splits={}, alpha=alpha, seen_elsewhere=seen)
                for label, tally in tallies.items()
            }
            for key, tallies in shown.items()
        }

    @cached_property
    def dividing_key(self) -> str | None:
        """A key by whose values the best arm is proven to differ."""
        for key, parts in self.segments.items():
            winners = {self.winner, *(part.winner for part in parts.values() if not part.tied)}
            if len(winners - {None}) > 1:
                return key
        return None

    @cached_property
    def doubtful_segment(self) -> tuple[str, str] | None:
        """The key and label of a segment in which the overall leader seems to trail."""
        parts = list(self._parts())
        for key, label, part in parts:
            if self.lead and self.lead.arm in part.table.arms and not part.tied:
                lead = lead_of(self.lead.arm, part.table, part.arms, len(part.tally.arms))
                if lead.may_trail(_CHANCE_OF_HOLDING_BACK / len(parts)):
                    return key, label
        return None

    def mature(self, periods: Sequence[Period[Any]]) -> int:
        """How many of these have had nearly all the feedback that they will get."""
        until = self.mature_until
        return len(periods) if until is None else sum(period.end <= until for period in periods)

    @cached_property
    def allocation(self) -> Allocation | None:
        """For `goal: "decide"`. None hands the choice to the learner, which goes by context."""
        if self.lead is None:
            return EVEN
        if self.dividing_key:
            return None
        if self.winner or self.tied:
            return EVEN if self.doubtful_segment else all_to_the_leader(self.lead)
        return towards_a_verdict(self.lead)

    def _parts(self) -> Iterator[tuple[str, str, "Findings"]]:
        for key, parts in self.segments.items():
            yield from ((key, label, part) for label, part in parts.items())
