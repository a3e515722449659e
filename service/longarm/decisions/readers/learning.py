"""The reader that trains an experiment's learner."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, convert

from longarm.decisions.model import Chosen, Decision, OutcomeChange, Outcomes
from longarm.decisions.readers.base import Imported, Reader
from longarm.decisions.readers.entries import Entries
from longarm.experiments.model import Experiment
from longarm.experiments.settings import ExperimentSettings
from longarm.learners.base import Choice, Offer, Outcome, Treatment
from longarm.learners.limits import Limit, Limiter, Plan, Terms
from longarm.learners.policy import Policy
from longarm.learners.randomness import Randomness
from longarm.statistics.attention import Attention
from longarm.statistics.size_classes import size_class


class Treated(Struct, array_like=True):
    """How many outcomes the learner did not take at face value."""

    clipped: int = 0
    skipped: int = 0


class Learning(Reader):
    name = "learning"
    checkpoint_every = 16
    may_be_slow = True

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        self.policy = Policy(experiment.settings.build_learner(), experiment.seed)
        self.limiter = Limiter(self.policy)
        self.attention = Attention()
        self.by_arm: dict[str, Treated] = {}
        self.by_size: dict[int, Treated] = {}
        self._loss = experiment.settings.loss
        metrics = experiment.settings.metrics.items()
        self._limits = {name: one.limit for name, one in metrics if one.limit is not None}

    def take(self, entries: Entries) -> None:
        for settles, run in entries.runs():
            (self._take_settled if settles else self._take_changes)(run)

    def _take_settled(self, decisions: Sequence[Decision | Imported]) -> None:
        own, outcomes = [], []
        for one in decisions:
            if not one.chosen.holdout and (value := self._as_if_seen(one)) is not None:
                own.append(one)
                loss, is_timed = self._loss(value), isinstance(one, Decision) or one.is_timed
                outcomes.append(Outcome(one.choice, loss, one.scale, one.defaulted, is_timed))
        self._learn(outcomes, own)

    def _as_if_seen(self, decision: Decision | Imported) -> float | None:
        chosen, attention = decision.chosen, self.attention
        if not chosen.is_ranked:
            return decision.outcome
        unseen = decision.default or 0.0
        value = decision.outcome - unseen
        attention.observe(chosen.position, chosen.swaps, value)
        if attention.of(chosen.position) is None:
            # Slots may have arms of their own, which no swap will ever measure.
            return decision.outcome if decision.has_slot and not chosen.in_shadow else None
        lot = Randomness(self.policy.seed, "attention", attention.count).uniform()
        corrected = attention.corrected(chosen.position, value, lot)
        return None if corrected is None else unseen + corrected

    def _take_changes(self, changes: Sequence[OutcomeChange]) -> None:
        for decision, _, before, after in changes:
            terms = decision.metrics.items()
            limits = {name: one.limit for name, one in terms if one.limit is not None}
            self._spend(decision.chosen, limits, before, after)

    def take_imported(self, rows: Sequence[Imported]) -> None:
        for row in rows:
            if row.result is not None:
                self._take_settled([row])
            self._spend(row.chosen, self._limits, {}, row.metrics)

    def _spend(self, chosen: Chosen, limits: Outcomes, before: Outcomes, after: Outcomes) -> None:
        if limits:
            choice = chosen.choice
            if chosen.holdout:  # It spends too, and has no choice.
                choice = Choice(Offer([choice.arm], choice.offer.context), [1.0], 0)
            self.limiter.learn(choice, chosen.policy_version, limits, before, after)

    def plan(self, settings: ExperimentSettings) -> Plan | None:
        """How to keep the limits. None where there are none, or nothing is known of them yet."""
        metrics = settings.metrics.items()
        limits = {n: Limit(one.limit, -one.sign) for n, one in metrics if one.limit is not None}
        if not limits:
            return None
        caps = {
            arm.name: (arm.max_share or 1.0) * (arm.status == "active") for arm in settings.arms
        }
        return self.limiter.plan(Terms(limits, caps, settings.floor()))

    def dump(self) -> Any:
        state = {"policy": self.policy.dump(), "by_arm": self.by_arm, "by_size": self.by_size}
        return state | {"limiter": self.limiter.dump(), "attention": self.attention}

    def restore(self, state: Any) -> None:
        self.policy.restore(state["policy"])
        self.limiter.restore(state["limiter"])
        self.attention = convert(state["attention"], Attention)
        self.by_arm = convert(state["by_arm"], dict[str, Treated])
        self.by_size = convert(state["by_size"], dict[int, Treated])

    def _learn(self, outcomes: Sequence[Outcome], rows: Sequence[Decision | Imported]) -> None:
        for row, treatment in zip(rows, self.policy.learn(outcomes), strict=True):
            if treatment is Treatment.USED:
                continue
            of_size = self.by_size.setdefault(size_class(row.outcome), Treated())
            for tally in (of_size, self.of_arm(self.by_arm, row.choice.arm.name, Treated)):
                tally.clipped += treatment is Treatment.CLIPPED
                tally.skipped += treatment is Treatment.SKIPPED
