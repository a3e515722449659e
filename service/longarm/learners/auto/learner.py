"""Puts the parts together: each outcome is tallied at once, and beliefs are reviewed often."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from longarm.learners.auto.arm_records import Record, Roster
from longarm.learners.auto.arm_records_state import dump_roster, restore_roster
from longarm.learners.auto.context.model import ContextModel
from longarm.learners.auto.exploration import LEAST_FAMILIARITY, chances
from longarm.learners.auto.level import Level
from longarm.learners.auto.noise import Noise
from longarm.learners.auto.shifts import Shifts
from longarm.learners.auto.snapshots import revive, snapshot
from longarm.learners.auto.warm_up import Ruler, WarmUp, clip
from longarm.learners.base import (
    Arm,
    Choice,
    Learner,
    LearnerSettings,
    Offer,
    Outcome,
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

    def build(self) -> "Auto":
        return Auto(self.contamination)


class Auto(Learner):
    def __init__(self, contamination: float) -> None:
        self._contamination = contamination
        self._warm_up = WarmUp()
        self._ruler: Ruler | None = None
        self._noise = Noise()
        self._level = Level()
        self._shifts = Shifts()
        self._roster = Roster()
        self._context = ContextModel()
        self._unreviewed = 0
        self._unreviewed_level = 0.0
        self._last_answer: tuple[tuple[Arm, ...], Sequence[float]] | None = None

    def probabilities(self, offer: Offer, randomness: Randomness) -> Sequence[float]:
        arms = tuple(offer.arms)
        if self._last_answer and self._last_answer[0] == arms:
            return self._last_answer[1]
        beliefs = [self._roster.belief(arm.name) for arm in arms]
        means, variances, urgencies = np.array([(b.mean, b.variance, b.urgency) for b in beliefs]).T
        if self._context.is_in_use:
            effects, uncertainties = self._context.effects(offer.context, arms)
            variances += uncertainties
            variances *= max(self._roster.population.familiarity, LEAST_FAMILIARITY)
            return chances(means + effects, variances, urgencies)
        self._last_answer = arms, tuple(chances(means, variances, urgencies))
        return self._last_answer[1]

    def learn(self, outcome: Outcome, randomness: Randomness) -> Treatment:
        offer, arm = outcome.choice.offer, outcome.choice.arm
        if self._ruler is None:
            self._context.hold(offer, arm, outcome.loss)
            self._ruler = self._warm_up.observe(outcome.loss)
            if self._ruler:
                self._context.start(self._ruler, self._noise)
                self._last_answer = None
            return Treatment.USED

        situation = self._context.meet(offer.context, arm)
        if arm.name not in self._roster.records:
            self._last_answer = None  # Another arm may be forgotten to make room.
        record = self._roster.played(arm.name, self._noise)
        record.account.pay(arm)
        expected = record.body.mean + situation.effect
        residual = self._ruler.measure(outcome.loss) - self._level.now - expected
        radius = record.body.radius(self._noise, situation.variance)
        kept, treatment = self._treat(residual, radius, outcome.defaulted)
        self._context.observe(arm.name, situation, expected, kept, radius)
        self._tally(record, outcome.loss, residual, radius, kept)

        self._unreviewed += 1
        # A review costs time for each arm, so it is rarer where there are many.
        interval = max(_REVIEW_EVERY, len(self._roster.records) / 4)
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
        body, noise = record.body, self._noise
        is_first = not body.count
        shared = clip(kept, noise.radius)
        # A first residual says where the arm lies, and nothing about the level.
        reading = self._level.now + (0.0 if is_first else shared)
        self._level.observe(reading, noise.variance)
        self._unreviewed_level += reading
        noise.observe(shared)
        record.tail.observe(residual, residual - kept, noise.radius)
        body.observe(clip(residual, radius), kept)
        if is_first or loss != body.last_loss:
            step = abs(residual - body.last_residual)
            noise.observe_step(step, self._contamination)
            body.observe_step(clip(step, radius))
        if body.has_jumped(noise, radius) or body.has_quietened(noise):
            record.start_again(residual, noise)
        body.last_loss, body.last_residual = loss, residual

    def _review(self, latest: Choice) -> None:
        roster, noise, elapsed = self._roster, self._noise, self._unreviewed
        shift = self._shifts.review(self._unreviewed_level, elapsed, noise, roster.leader())
        self._level.rest = self._shifts.resting_level
        for name, explained in self._context.review(noise, shift.doubt).items():
            if name in roster.records:
                roster.records[name].body.mean -= explained
        arms = latest.offer.arms
        roster.note_offer(
            [arm for arm in arms if arm is not latest.arm],
            self._context.stakes(latest.offer.context, arms),
        )
        roster.review(elapsed, noise, shift, self._contamination)
        self._unreviewed, self._unreviewed_level, self._last_answer = 0, 0.0, None

    def dump(self) -> State:
        return {
            "warm_up": snapshot(self._warm_up),
            "ruler": self._ruler and snapshot(self._ruler),
            "noise": snapshot(self._noise),
            "level": snapshot(self._level),
            "shifts": snapshot(self._shifts),
            "roster": dump_roster(self._roster),
            "context": self._context.dump(),
            "unreviewed": [self._unreviewed, self._unreviewed_level],
        }

    def restore(self, state: State) -> None:
        self._warm_up = revive(WarmUp, state["warm_up"])
        self._ruler = state["ruler"] and revive(Ruler, state["ruler"])
        self._noise = revive(Noise, state["noise"])
        self._level = revive(Level, state["level"])
        self._shifts = revive(Shifts, state["shifts"])
        self._roster = restore_roster(state["roster"])
        self._context.restore(state["context"])
        self._unreviewed, self._unreviewed_level = state["unreviewed"]
        self._last_answer = None
