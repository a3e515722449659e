"""Follow the perturbed leader, with skipping.

Algorithm 1 and appendix C.1 of "Follow-the-Perturbed-Leader for Adversarial Bandits: Heavy Tails,
Robustness, and Privacy". Each arm's probability is computed rather than sampled.

>>> from longarm.learners.base import Arm
>>> from longarm.learners.player import Player
>>> player = Player(FtplSettings(scale=1.0).build(), seed=b"example")
>>> offer = Offer([Arm("slow"), Arm("fast")])
>>> for _ in range(500):
...     choice = player.choose(offer)
...     _ = player.learn(Outcome(choice, loss=0.9 if choice.arm.name == "slow" else 0.5))
>>> [round(p, 2) for p in player.choose(offer).probabilities]
[0.04, 0.96]
"""

from typing import ClassVar, Literal

from pydantic import Field

from longarm.learners.base import SequentialLearner, State, Treatment
from longarm.learners.ftpl_schedule import Schedule, resampling_count
from longarm.learners.heavy_tail_settings import HeavyTailSettings
from longarm.learners.laplace_leader import leader_probabilities
from longarm.learners.memory import remember
from longarm.learners.offers import Choice, Offer
from longarm.learners.outcomes import Outcome
from longarm.learners.randomness import Randomness

# No draw can resolve a smaller probability, and an imported one must not overflow a total.
_SMALLEST_PROBABILITY = 2.0**-53
_BASELINE_MEMORY = 100
_ROUNDS_PER_PENDING_DECISION = 4


class FtplSettings(HeavyTailSettings):
    """For heavy-tailed outcomes that may drift, be polluted, or be chosen by an adversary."""

    needs_probabilities: ClassVar[bool] = True

    kind: Literal["ftpl"] = "ftpl"

    contamination: float = Field(default=0.0, ge=0, lt=1)
    """The share of reports that may be arbitrary."""

    weighting: Literal["resampled", "plain"] = "resampled"
    """`plain` weights an outcome by 1/probability: the same mean as resampling, less variance."""

    def build(self) -> "Ftpl":
        return Ftpl(self) if self.tuning == "theory" else PracticalFtpl(self)


class Ftpl(SequentialLearner):
    """The paper's algorithm. Totals are kept in units of `scale`."""

    def __init__(self, settings: FtplSettings) -> None:
        self._settings = settings
        self._scale = settings.required_scale()
        self._totals: dict[str, float] = {}
        self._movement = 0.0
        self._learned = 0

    def probabilities(self, offer: Offer, randomness: Randomness) -> list[float]:
        return self._leader_probabilities(offer, self._schedule(offer).rate)

    def expected_losses(self, offer: Offer) -> list[float]:
        return [self._totals.get(arm.name, 0.0) for arm in offer.arms]

    def learn(self, outcome: Outcome, randomness: Randomness) -> Treatment:
        schedule = self._schedule(outcome.choice.offer)
        loss = outcome.loss / self._scale
        skipped = abs(loss) > schedule.threshold
        weight = self._weight(outcome.choice, schedule, randomness)
        self._charge(outcome.choice, 0.0 if skipped else weight * loss)
        return Treatment.SKIPPED if skipped else Treatment.USED

    def dump(self) -> State:
        return {"totals": dict(self._totals), "movement": self._movement, "learned": self._learned}

    def restore(self, state: State) -> None:
        self._totals = dict(state["totals"])
        self._movement = state["movement"]
        self._learned = state["learned"]

    def _schedule(self, offer: Offer, extra_rounds: int = 0) -> Schedule:
        """Past the horizon, or with none, each round is treated as the last."""
        settings = self._settings
        newcomers = [arm for arm in offer.arms if arm.name not in self._totals]
        arms = max(len(self._totals) + len(newcomers), 2)
        rounds = max(settings.horizon or 0, self._learned + 1, arms) + extra_rounds
        return Schedule(arms, rounds, settings.moment, settings.contamination)

    def _leader_probabilities(self, offer: Offer, rate: float) -> list[float]:
        return leader_probabilities([rate * self._totals.get(arm.name, 0.0) for arm in offer.arms])

    def _weight(self, choice: Choice, schedule: Schedule, randomness: Randomness) -> float:
        probability = max(choice.probability, _SMALLEST_PROBABILITY)
        if self._settings.weighting == "plain":
            return 1 / probability
        return resampling_count(probability, schedule.log_cap(self._movement), randomness.uniform())

    def _charge(self, choice: Choice, estimate: float, refund: float = 0.0) -> None:
        """Add `estimate` to the played arm's total, and take `refund` off every offered one."""
        for arm in choice.offer.arms:
            remember(self._totals, arm.name, self._totals.get(arm.name, 0.0) - refund)
        self._totals[choice.arm.name] += estimate
        self._movement += abs(estimate)
        self._learned += 1


class PracticalFtpl(Ftpl):
    """The same perturbed leader, made safe for rewards, silence, changing arms and delay."""

    def __init__(self, settings: FtplSettings) -> None:
        super().__init__(settings)
        self._baseline = 0.0

    def probabilities(self, offer: Offer, randomness: Randomness) -> list[float]:
        # Pending decisions were all drawn before their outcomes could correct the distribution, so
        # they lower the learning rate.
        rate = self._schedule(offer, _ROUNDS_PER_PENDING_DECISION * offer.pending).rate
        # The floor bounds the weights, so one extreme outcome cannot bury the best arm.
        floor = min(rate, 1 / len(offer.arms))
        rest = 1 - floor * len(offer.arms)
        return [
            floor + rest * probability for probability in self._leader_probabilities(offer, rate)
        ]

    def learn(self, outcome: Outcome, randomness: Randomness) -> Treatment:
        choice = outcome.choice
        schedule = self._schedule(choice.offer)
        # Measured from the recent mean, a skipped or missing outcome is average, not perfect.
        excess = outcome.loss / self._scale - self._baseline
        threshold = schedule.threshold
        clipped = max(-threshold, min(excess, threshold))
        self._baseline += clipped / min(self._learned + 1, _BASELINE_MEMORY)
        if clipped != excess and not outcome.defaulted:
            self._charge(choice, 0.0)
            return Treatment.SKIPPED
        estimate = self._weight(choice, schedule, randomness) * clipped
        # Totals are relative to the learner's own loss, so an absent arm neither gains nor loses.
        self._charge(choice, estimate, refund=choice.probability * estimate)
        return Treatment.USED if clipped == excess else Treatment.CLIPPED

    def dump(self) -> State:
        return super().dump() | {"baseline": self._baseline}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._baseline = state["baseline"]
