"""The reader that trains an experiment's learner."""

from collections.abc import Mapping, Sequence
from math import nan
from typing import Any, ClassVar

import numpy as np
from msgspec import Struct, convert

from longarm.common.arrays import Floats, Ints
from longarm.common.versions import Upgrades
from longarm.decisions.model import LogEntry
from longarm.decisions.readers.base import Reader
from longarm.decisions.readers.calls import calls
from longarm.decisions.readers.deliveries import Deliveries, Stretch
from longarm.decisions.readers.entries import Entries
from longarm.decisions.readers.revisions import revise
from longarm.experiments.model import Experiment
from longarm.experiments.settings import ExperimentSettings
from longarm.learners.base import Treatment
from longarm.learners.limits import Constraints, Limiter, LimitPlan
from longarm.learners.offers import Arm, Offers
from longarm.learners.outcomes import Outcomes
from longarm.learners.policy import Policy
from longarm.learners.randomness import Randomness
from longarm.learners.thinning import Thinning
from longarm.statistics.attention import Attention
from longarm.statistics.size_classes import size_classes


class Treated(Struct, array_like=True):
    """How many outcomes the learner clipped or skipped as too large."""

    clipped: int = 0
    skipped: int = 0


class Learning(Reader):
    name = "learning"
    version = 2
    upgrades: ClassVar[Upgrades] = {1: lambda state: state | {"thinning": [], "last_draw": -1}}
    checkpoint_every = 16
    may_be_slow = True
    reads_so_far = True

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        self.policy = Policy(experiment.settings.build_learner(), experiment.seed)
        self.limiter = Limiter(self.policy)
        self.attention = Attention()
        self.thinning = Thinning()
        self.by_arm: dict[str, Treated] = {}
        self.by_size: dict[int, Treated] = {}
        self._loss = experiment.settings.loss
        self._deliveries = Deliveries()
        self._follows_time = experiment.settings.learner.follows_time

    def take(self, entries: Entries) -> None:
        for stretch in self._deliveries.add(entries) if self._follows_time else [Stretch(entries)]:
            self._take(stretch)

    def release(self) -> None:
        for stretch in self._deliveries.release():
            self._take(stretch)

    @property
    def held(self) -> Sequence[LogEntry]:
        return self._deliveries.held

    @property
    def dumped_position(self) -> int:
        return self.held[0].settled_order - 1 if self.held else self.position

    def _take(self, stretch: Stretch) -> None:
        entries, is_timed = stretch
        if self._follows_time:
            revise(self.policy.learner, entries, self._loss)
        if entries.changes and not len(entries := entries.results):
            return
        values = entries.after()
        is_taught = entries.settles & entries.teaches
        if entries.is_ranked.any():
            values, rows = values.copy(), np.flatnonzero(is_taught & entries.is_ranked)
            own_arms = entries.has_slot & ~entries.in_shadow
            columns = values, np.nan_to_num(entries.default), entries.position, entries.swaps
            values[rows] = list(
                map(
                    self._without_position_bias,
                    *(one[rows].tolist() for one in (*columns, own_arms)),
                )
            )
        is_taught &= ~np.isnan(values)
        if entries.are_sampled or not self.thinning.keeps_all:
            weights = entries.weights().tolist()
            for row in is_taught.nonzero()[0].tolist():
                is_taught[row] = self.thinning.keeps(entries.arm[row], weights[row])
        start, has_accounts = 0, bool(self.limiter.spending)
        may_be_limited = has_accounts or any(entries.metrics)
        for row, call in calls(entries, has_accounts) if may_be_limited else ():
            # The limiter asks the learner for forecasts, so both must be at the same point of the
            # log.
            if self.limiter.samples(call):
                rows = start + np.flatnonzero(is_taught[start : row + 1])
                self._learn(entries, values, rows, is_timed)
                start = row + 1
            self.limiter.learn(call)
        self._learn(entries, values, start + is_taught[start:].nonzero()[0], is_timed)

    def _without_position_bias(
        self, value: float, unseen: float, position: int, swaps: tuple[float, float], has_slot: bool
    ) -> float:
        """A ranked arm's outcome as if it were at the best position, or NaN to leave it out."""
        attention = self.attention
        attention.observe(position, swaps, value - unseen)
        if attention.of(position) is None:
            # A slot may have arms of its own. Those never swap places, so its attention stays
            # unmeasured.
            return value if has_slot else nan
        draw = Randomness(self.policy.seed, "attention", attention.count).uniform()
        corrected = attention.corrected(position, value - unseen, draw)
        return nan if corrected is None else unseen + corrected

    def _learn(self, entries: Entries, values: Floats, rows: Ints, is_timed: bool) -> None:
        if not len(rows):
            return
        offers = Offers(entries.arms, entries.context, entries.pending)
        columns = entries.probabilities, entries.index, self._loss(values), entries.scale
        outcomes = Outcomes(offers, *columns, entries.defaulted, entries.is_timed & is_timed)
        treatments = self.policy.learn(outcomes.take(rows) if len(rows) < len(values) else outcomes)
        if len(treated := treatments.nonzero()[0]):
            reported = entries.after()
            for row, treatment in zip(
                rows[treated].tolist(), treatments[treated].tolist(), strict=True
            ):
                name = entries.arms[row][entries.index[row]].name
                self._count(treatment, name, reported.item(row))

    def take_imported(self, entries: Entries) -> None:
        self._take(Stretch(entries))

    def forget(self, contexts: Sequence[Mapping[str, Any] | None], arms: Sequence[Arm]) -> None:
        """Erase a subject's data, given the context and the played arm of each of its decisions."""
        self.policy.learner.forget(contexts, arms)
        self.limiter.forget(contexts, arms)

    def plan(self, settings: ExperimentSettings) -> LimitPlan | None:
        """The plan for keeping the limits. None if there are no limits, or no data on them yet."""
        if not (settings.metrics and (limits := settings.limits())):
            return None
        caps = {
            arm.name: (arm.max_share or 1.0) * (arm.status == "active") for arm in settings.arms
        }
        return self.limiter.plan(Constraints(limits, caps, settings.floor()))

    def dump(self) -> Any:
        state = {"policy": self.policy.dump(), "by_arm": self.by_arm, "by_size": self.by_size}
        state |= {"limiter": self.limiter.dump(), "attention": self.attention}
        return state | {"thinning": self.thinning, "last_draw": self._deliveries.last_draw}

    def restore(self, state: Any) -> None:
        self.policy.restore(state["policy"])
        self.limiter.restore(state["limiter"])
        self._deliveries = Deliveries(state["last_draw"])
        self.attention = convert(state["attention"], Attention)
        self.thinning = convert(state["thinning"], Thinning)
        self.by_arm = convert(state["by_arm"], dict[str, Treated])
        self.by_size = convert(state["by_size"], dict[int, Treated])

    def _count(self, treatment: int, arm: str, outcome: float) -> None:
        of_size = self.by_size.setdefault(size_classes([outcome])[0], Treated())
        for tally in (of_size, self.of_arm(self.by_arm, arm, Treated)):
            tally.clipped += treatment == Treatment.CLIPPED
            tally.skipped += treatment == Treatment.SKIPPED
