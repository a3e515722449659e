"""The remembered arms, and what was concluded about each at the last review."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from zlib import crc32

from longarm.learners.auto import exploration
from longarm.learners.auto.clipped_mean import ClippedMean
from longarm.learners.auto.noise import Noise
from longarm.learners.auto.shifts import Shift
from longarm.learners.auto.tail import Tail
from longarm.learners.auto.tail_effects import tail_effects
from longarm.learners.base import Arm
from longarm.learners.memory import remember

# However alike the arms look, the others count for at most 20 of an arm's own outcomes.
_INDIVIDUALITY = 1 / 20
# Where arms keep changing no pulls are forced, so a first impression would never be put right.
_PULLS_TO_STAND_OUT_AS_ARMS_CHANGE = 8


@dataclass(slots=True)
class Belief:
    """All that a choice depends on. It changes only at a review."""

    mean: float = 0.0
    variance: float = 1.0
    urgency: float = 1.0


@dataclass(slots=True)
class ForcedPulls:
    remaining: float
    """The pulls that the arm must get, whatever is believed; negative once it has had more."""
    worth: float = 1.0
    """How much one pull counts towards them."""
    fingerprint: float = 0.0
    """Of the features that it was last played with."""

    def count(self, arm: Arm) -> None:
        self.remaining = max(self.remaining - self.worth, -exploration.MOST_CREDIT)
        self.fingerprint = _fingerprint(arm)


@dataclass(slots=True)
class Record:
    clipped: ClippedMean
    tail: Tail
    forced_pulls: ForcedPulls
    belief: Belief

    def start_again(self, residual: float, noise: Noise) -> None:
        self.clipped.start_again(residual, noise)
        self.tail = Tail(pulls=1.0, recent_pulls=1.0)
        self.forced_pulls.remaining = max(
            self.forced_pulls.remaining, exploration.FORCED_AFTER_A_CHANGE
        )


@dataclass(slots=True)
class Population:
    """What arms are like in general, which is all that is known of a new one."""

    centre: float = 0.0
    spread: float = 1.0
    """The variance between the arms' true means."""
    familiarity: float = 1.0
    """How often an offered arm was played before, with the same features. Where arms do not
    come back, exploring one for its own sake teaches nothing."""
    stakes: float = 0.0
    """What playing at random would lose through ignoring the context."""
    new_arm_pulls: float = 0.0


@dataclass(slots=True)
class ArmRecords:
    records: dict[str, Record] = field(default_factory=dict)
    population: Population = field(default_factory=Population)
    new_arm_prior: Belief = field(default_factory=Belief)

    def belief(self, name: str) -> Belief:
        record = self.records.get(name)
        return record.belief if record else self.new_arm_prior

    def leader(self) -> str:
        return min(self.records, key=lambda name: self.records[name].belief.mean)

    def played(self, name: str, noise: Noise) -> Record:
        record = self.records.get(name) or Record(
            ClippedMean(self.population.centre, noise.variance),
            Tail(),
            ForcedPulls(self.population.new_arm_pulls),
            replace(self.new_arm_prior),
        )
        remember(self.records, name, record)
        return record

    def note_offer(self, passed_over: Sequence[Arm], stakes: float) -> None:
        """Take one decision as a sample of how arms are offered."""
        population, records = self.population, self.records
        known = [
            arm.name in records and records[arm.name].forced_pulls.fingerprint == _fingerprint(arm)
            for arm in passed_over
        ]
        if known:
            population.familiarity += (sum(known) / len(known) - population.familiarity) / 3
            population.stakes += (stakes - population.stakes) / 8

    def review(self, elapsed: int, noise: Noise, shift: Shift, contamination: float) -> None:
        """Bring every belief up to date, `elapsed` outcomes after the last time."""
        records = list(self.records.values())
        recent_outcomes = min(max(200, noise.outcomes / 10), 4_000)
        for record in records:
            record.clipped.forget(shift.doubt)
            record.tail.age(kept=math.exp(-elapsed / recent_outcomes))
        self._estimate_means(records, noise)
        tails = [record.tail for record in records]
        effects = tail_effects(tails, contamination, self.population.familiarity)
        for record, mean, variance in zip(records, *effects, strict=True):
            record.belief.mean += mean
            record.belief.variance += variance
        self._update_forced_pulls(records, elapsed, noise, shift)

    def _estimate_means(self, records: Sequence[Record], noise: Noise) -> None:
        """Empirical Bayes: draw each arm towards the others, and learn how much they differ."""
        population = self.population
        centre, spread = population.centre, population.spread
        individuality = _INDIVIDUALITY * max(population.familiarity, exploration.LEAST_FAMILIARITY)
        pulls_to_stand_out = _PULLS_TO_STAND_OUT_AS_ARMS_CHANGE * (1 - population.familiarity)
        weights = weighted = squares = freedom = 0.0
        for record in records:
            clipped = record.clipped
            noise_variance = clipped.noise_variance(noise)
            prior, error = spread + individuality * noise_variance, noise_variance / clipped.count
            # An arm that stands three deviations from the crowd is not one of the crowd.
            if clipped.count > pulls_to_stand_out:
                prior += max(0.0, (clipped.mean - centre) ** 2 - 9 * (prior + error))
            trust = prior / (prior + error)
            deviation = trust * (clipped.mean - centre)
            record.belief.mean = centre + deviation
            record.belief.variance = trust * error + clipped.promise(noise_variance)
            weights += 1 / (prior + error)
            weighted += clipped.mean / (prior + error)
            squares += deviation * deviation
            freedom += trust
        self.new_arm_prior.mean = centre
        self.new_arm_prior.variance = spread + individuality * noise.variance
        population.centre = weighted / weights
        population.spread = squares / (freedom + 1)

    def _update_forced_pulls(
        self, records: Sequence[Record], elapsed: int, noise: Noise, shift: Shift
    ) -> None:
        forced = exploration.forced(noise.outcomes, len(records))
        accrued = (
            forced
            - exploration.forced(noise.outcomes - elapsed, len(records))
            + exploration.trickle(elapsed, len(records))
            + exploration.FORCED_AFTER_A_CHANGE * shift.suspicion
        )
        most = max(forced, exploration.FORCED_AFTER_A_CHANGE)
        best = min(record.belief.mean for record in records) - self.population.stakes
        deviation = math.sqrt(noise.variance)
        need = self.population.familiarity * exploration.restraint(
            self.population.stakes / deviation
        )
        for record in records:
            forced_pulls = record.forced_pulls
            forced_pulls.remaining = min(forced_pulls.remaining + accrued, most)
            forced_pulls.worth = exploration.worth_of_a_pull(
                (record.belief.mean - best) / deviation
            )
            is_urgent = record.clipped.may_have_recovered(noise)
            record.belief.urgency = need * (
                is_urgent or exploration.urgency(forced_pulls.remaining)
            )
        self.population.new_arm_pulls, self.new_arm_prior.urgency = forced, need


def _fingerprint(arm: Arm) -> float:
    return float(crc32(ascii(arm.features).encode())) if arm.features else 0.0
