"""All that follows from an experiment's outcomes: the learner's state and the report's totals.

The live experiment and a rebuild feed the same class in the same order, so they agree exactly.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from msgspec import Struct

from longarm.common.instants import Instant
from longarm.decisions.model import Decision
from longarm.experiments.settings import ExperimentSettings
from longarm.learners.base import Choice, Outcome, Treatment
from longarm.learners.policy import Policy
from longarm.reports.totals import Results
from longarm.statistics.timeline import ClosedBuckets

_SMALLEST_PROBABILITY = 1e-12


class Span(NamedTuple):
    """From `start` up to, but not including, `end`."""

    start: Instant
    end: Instant


class Sources(Struct, array_like=True, frozen=True):
    """What is learned from: these imports in order, then the log without the voided spans."""

    imports: tuple[int, ...] = ()
    voids: tuple[Span, ...] = ()

    def is_void(self, decision: Decision) -> bool:
        return any(start <= decision.made_at < end for start, end in self.voids)


@dataclass(slots=True)
class Learning:
    policy: Policy
    sources: Sources
    results: Results = field(default_factory=Results)
    history: ClosedBuckets = field(default_factory=dict)
    checkpoint: int | None = None
    """How many decisions had settled when it was last stored. None asks for it to be stored."""
    history_changed: bool = True

    @classmethod
    def start(cls, settings: ExperimentSettings, seed: bytes, sources: Sources) -> Self:
        return cls(Policy(settings.build_learner(), seed), sources)

    def take_settled(self, decision: Decision, settings: ExperimentSettings) -> None:
        results, choice, outcome = self.results, decision.choice, decision.outcome
        if self.sources.voids and self.sources.is_void(decision):
            results.voided += 1
            return

        if decision.holdout:
            results.count(choice.arm.name, outcome, Treatment.USED)
        else:
            defaulted = decision.reported is None
            update = Outcome(choice, settings.loss(outcome), decision.scale, defaulted)
            arm = results.count(choice.arm.name, outcome, self.policy.learn(update))
            arm.weighted.add(outcome, _weight(choice))

        if decision.counts_for_lift:
            (results.holdout_units if decision.holdout else results.learner_units).add(outcome)

        assert decision.settled_at is not None
        self.history_changed |= results.timeline.move_to(decision.settled_at, self.history)
        results.timeline.add("holdout count" if decision.holdout else "learner count", 1)
        results.timeline.add("holdout sum" if decision.holdout else "learner sum", outcome)

    def take_imported(self, choice: Choice, outcome: float, settings: ExperimentSettings) -> None:
        treatment = self.policy.learn(Outcome(choice, settings.loss(outcome)))
        self.results.count(choice.arm.name, outcome, treatment).imported += 1
        self.results.imported += 1


def _weight(choice: Choice) -> float:
    """How much an outcome counts in its arm's estimate.

    Where the choice looked at a context, only 1/p undoes it. Otherwise 1/√p is enough: it gives
    every round the same variance however the learner has shifted the traffic, which is what makes
    the estimate normal in the limit (Hadad, Hirshberg, Zhan, Wager and Athey, 2021).
    """
    probability = max(choice.probability, _SMALLEST_PROBABILITY)
    return 1 / (probability if choice.offer.context else math.sqrt(probability))
