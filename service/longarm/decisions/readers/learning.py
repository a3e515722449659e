"""The reader that trains an experiment's learner."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, convert

from longarm.decisions.model import Decision, OutcomeChange
from longarm.decisions.readers.base import Imported, Reader
from longarm.experiments.model import Experiment
from longarm.experiments.settings import ExperimentSettings
from longarm.learners.base import Choice, Offer, Outcome, Treatment
from longarm.learners.limits import Limit, Limiter, Plan, Terms
from longarm.learners.memory import MAX_REMEMBERED_ARMS
from longarm.learners.policy import Policy
from longarm.statistics.size_classes import size_class


class Treated(Struct, array_like=True):
    """How many outcomes the learner did not take at face value."""

    clipped: int = 0
    skipped: int = 0


class Learning(Reader):
    name = "learning"
    checkpoint_every = 16

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        self.policy = Policy(experiment.settings.build_learner(), experiment.seed)
        self.limiter = Limiter(self.policy)
        self.by_arm: dict[str, Treated] = {}
        self.by_size: dict[int, Treated] = {}
        self._loss = experiment.settings.loss

    def take(self, decisions: Sequence[Decision]) -> None:
        own = [decision for decision in decisions if not decision.chosen.holdout]
        outcomes = [
            Outcome(d.choice, self._loss(d.outcome), d.received.scale, d.defaulted) for d in own
        ]
        self._learn(outcomes, own)

    def take_changes(self, changes: Sequence[OutcomeChange]) -> None:
        for decision, _, before, after in changes:
            terms, chosen = decision.metrics.items(), decision.chosen
            if limits := {name: one.limit for name, one in terms if one.limit is not None}:
                choice = decision.choice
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

    def take_imported(self, rows: Sequence[Imported]) -> None:
        outcomes = [Outcome(row.choice, self._loss(row.outcome), is_timed=False) for row in rows]
        self._learn(outcomes, rows)

    def dump(self) -> Any:
        state = {"policy": self.policy.dump(), "by_arm": self.by_arm, "by_size": self.by_size}
        return state | {"limiter": self.limiter.dump()}

    def restore(self, state: Any) -> None:
        self.policy.restore(state["policy"])
        self.limiter.restore(state["limiter"])
        self.by_arm = convert(state["by_arm"], dict[str, Treated])
        self.by_size = convert(state["by_size"], dict[int, Treated])

    def _learn(self, outcomes: Sequence[Outcome], rows: Sequence[Decision | Imported]) -> None:
        for row, treatment in zip(rows, self.policy.learn(outcomes), strict=True):
            if treatment is Treatment.USED:
                continue
            arm = row.choice.arm.name
            tallies = [self.by_size.setdefault(size_class(row.outcome), Treated())]
            if arm in self.by_arm or len(self.by_arm) < MAX_REMEMBERED_ARMS:
                tallies.append(self.by_arm.setdefault(arm, Treated()))
            for tally in tallies:
                tally.clipped += treatment is Treatment.CLIPPED
                tally.skipped += treatment is Treatment.SKIPPED
