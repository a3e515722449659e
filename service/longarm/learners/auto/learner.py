"""Puts the parts together: each outcome is tallied at once, and beliefs are reviewed often."""

from collections.abc import Sequence
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from longarm.learners.auto.arm_records import ArmRecords, Record
from longarm.learners.auto.arm_records_state import dump_records, restore_records
from longarm.learners.auto.context.model import ContextModel
from longarm.learners.auto.exploration import LEAST_FAMILIARITY, chances
from longarm.learners.auto.level import Level
from longarm.learners.auto.noise import Noise
from longarm.learners.auto.shifts import Shifts
from longarm.learners.auto.snapshots import revive, snapshot
from longarm.learners.auto.upgrades import from_version_1
from longarm.learners.auto.warm_up import Scaler, WarmUp, clip
from longarm.learners.base import (
    Arm,
    Choice,
    LearnerSettings,
    Offer,
    Outcome,
    SequentialLearner,
    State,
    Treatment,
)
from longarm.learners.randomness import Randomness

_REVIEW_EVERY = 32
_RADII_OF_A_LIE = 4


class AutoSettings(LearnerSettings):
    """The default: it finds the scale and the tails itself, follows drift, and uses context."""

    kind: Literal["auto"] = "auto"

    contamination: float = Field(default=0.0, ge=0, lt=0.5)
    """The share of reports that may be lies, such as a bot's. Outliers are ignored unless they
    are over twice as common as this."""

    @property
    def share_of_lies(self) -> float:
        return self.contamination

    def build(self) -> "Auto":
        return Auto(self.contamination)


class Auto(SequentialLearner):
    state_version = 2
    upgrades: ClassVar = {1: from_version_1}

    def __init__(self, contamination: float) -> None:
        self._contamination = contamination
        self._warm_up = WarmUp()
        self._scaler: Scaler | None = None
        self._noise = Noise()
        self._level = Level()
        self._shifts = Shifts()
        self._arms = ArmRecords()
        self._context = ContextModel()
        self._unreviewed = 0
        self._unreviewed_level = 0.0
        self._last_answer: tuple[tuple[Arm, ...], Sequence[float]] | None = None

    def probabilities(self, offer: Offer, randomness: Randomness) -> Sequence[float]:
        arms = tuple(offer.arms)
        if self._last_answer and self._last_answer[0] == arms:
            return self._last_answer[1]
        beliefs = [self._arms.belief(arm.name) for arm in arms]
        means, variances, urgencies = np.array([(b.mean, b.variance, b.urgency) for b in beliefs]).T
        familiarity = self._arms.population.familiarity
        if self._context.is_in_use:
            effects, uncertainties = self._context.effects(offer.context, arms)
            variances += uncertainties
            variances *= max(familiarity, LEAST_FAMILIARITY)
            return chances(means + effects, variances, urgencies, familiarity)
        self._last_answer = arms, tuple(chances(means, variances, urgencies, familiarity))
        return self._last_answer[1]

    def learn(self, outcome: Outcome, randomness: Randomness) -> Treatment:
        offer, arm = outcome.choice.offer, outcome.choice.arm
        if self._scaler is None:
            self._context.hold(offer, arm, outcome.loss)
            self._scaler = self._warm_up.observe(outcome.loss)
            if self._scaler:
                self._context.start(self._scaler, self._noise)
                self._last_answer = None
            return Treatment.USED

        situation = self._context.meet(offer.context, arm)
        if arm.name not in self._arms.records:
            self._last_answer = None  # Another arm may be forgotten to make room.
        record = self._arms.played(arm.name, self._noise)
        record.forced_pulls.count(arm)
        expected = record.clipped.mean + situation.effect
        residual = self._scaler.measure(outcome.loss) - self._level.now - expected
        radius = record.clipped.radius(self._noise, situation.variance)
        kept, treatment = self._treat(residual, radius, outcome.defaulted)
        self._context.observe(arm.name, situation, expected, kept, radius)
        self._tally(record, outcome.loss, residual, radius, kept)

        self._unreviewed += 1
        # A review costs time for each arm, so it is rarer where there are many.
        interval = max(_REVIEW_EVERY, len(self._arms.records) / 4)
        if self._unreviewed >= min(interval, self._noise.outcomes / _REVIEW_EVERY):
            self._review(outcome.choice)
        return treatment

    def _treat(self, residual: float, radius: float, trusted: bool) -> tuple[float, Treatment]:
        """The part of a residual that enters the means; the rest goes to the arm's tail."""
        if abs(residual) <= radius:
            return residual, Treatment.USED
        if self._contamination and not trusted and abs(residual) > _RADII_OF_A_LIE * radius:
            return 0.0, Treatment.SKIPPED
        return clip(residual, radius), Treatment.CLIPPED

    def _tally(
        self, record: Record, loss: float, residual: float, radius: float, kept: float
    ) -> None:
        clipped, noise = record.clipped, self._noise
        is_first = not clipped.count
        shared = clip(kept, noise.radius)
        # A first residual says where the arm lies, and nothing about the level.
        reading = self._level.now + (0.0 if is_first else shared)
        self._level.observe(reading, noise.variance)
        self._unreviewed_level += reading
        noise.observe(shared)
        record.tail.observe(residual, residual - kept, noise.radius)
        clipped.observe(clip(residual, radius), kept)
        if is_first or loss != clipped.last_loss:
            step = abs(residual - clipped.last_residual)
            noise.observe_step(step, self._contamination)
            clipped.observe_step(clip(step, radius))
        if clipped.has_jumped(noise, radius) or clipped.has_quietened(noise):
            record.start_again(residual, noise)
        clipped.last_loss, clipped.last_residual = loss, residual

    def _review(self, latest: Choice) -> None:
        known, noise, elapsed = self._arms, self._noise, self._unreviewed
        shift = self._shifts.review(self._unreviewed_level, elapsed, noise, known.leader())
        self._level.rest = self._shifts.resting_level
        for name, explained in self._context.review(noise, shift.doubt).items():
            if name in known.records:
                known.records[name].clipped.mean -= explained
        arms = latest.offer.arms
        known.note_offer(
            [arm for arm in arms if arm is not latest.arm],
            self._context.stakes(latest.offer.context, arms),
        )
        known.review(elapsed, noise, shift, self._contamination)
        self._unreviewed, self._unreviewed_level, self._last_answer = 0, 0.0, None

    def dump(self) -> State:
        return {
            "warm_up": snapshot(self._warm_up),
            "scaler": self._scaler and snapshot(self._scaler),
            "noise": snapshot(self._noise),
            "level": snapshot(self._level),
            "shifts": snapshot(self._shifts),
            "arms": dump_records(self._arms),
            "context": self._context.dump(),
            "unreviewed": [self._unreviewed, self._unreviewed_level],
        }

    def restore(self, state: State) -> None:
        self._warm_up = revive(WarmUp, state["warm_up"])
        self._scaler = state["scaler"] and revive(Scaler, state["scaler"])
        self._noise = revive(Noise, state["noise"])
        self._level = revive(Level, state["level"])
        self._shifts = revive(Shifts, state["shifts"])
        self._arms = restore_records(state["arms"])
        self._context.restore(state["context"])
        self._unreviewed, self._unreviewed_level = state["unreviewed"]
        self._last_answer = None
