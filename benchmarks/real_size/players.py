"""The players. Each chooses for a batch, and returns a function that takes the batch's outcomes."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from benchmarks.play import decided, reported
from benchmarks.real_size.worlds import Array, Features, World
from longarm import Bandit
from longarm.experiments.settings import ExperimentSettings
from longarm.learners.offers import Offers
from longarm.learners.outcomes import Outcomes
from longarm.learners.policy import Policy
from longarm.learners.randomness import seed_from

Indices = NDArray[np.int64]
Chosen = tuple[Indices, Callable[[Array], object]]


class Player(Protocol):
    def __init__(self, world: World, seed: int) -> None: ...

    def choose(self, count: int, contexts: Sequence[Features] | None) -> Chosen: ...


class Served:
    """`Bandit` with its default settings, as a user would get it."""

    def __init__(self, world: World, seed: int) -> None:
        # Each batch takes a second, and old decisions are dropped so as to bound the memory.
        kept, self._now = 2 + world.delay / world.batch, 0.0
        settings: Any = {"feedback": {"window_seconds": kept}, "retention_seconds": kept}
        self._bandit = Bandit(clock=lambda: self._now, seed=seed, **world.settings, **settings)
        arms = ExperimentSettings.model_validate(world.settings).arms
        self._places = {arm.name: place for place, arm in enumerate(arms)}

    def choose(self, count: int, contexts: Sequence[Features] | None) -> Chosen:
        self._now += 1
        requests = [{"context": one} for one in contexts] if contexts else [{}] * count
        made = decided(self._bandit, requests)
        played = np.array([self._places[decision.arm] for decision in made])
        return played, lambda rewards: reported(self._bandit, made, "reward", rewards.tolist())


class Learner:
    """`auto` alone, without the traffic that the service spends on a verdict. It is several times
    faster than `Served`, which allows many more runs."""

    def __init__(self, world: World, seed: int) -> None:
        self._settings = ExperimentSettings.model_validate(world.settings)
        self._policy = Policy(self._settings.build_learner(), seed_from(seed))
        self._arms, self._draws = self._settings.active_arms(), 0

    def choose(self, count: int, contexts: Sequence[Features] | None) -> Chosen:
        offers = Offers([self._arms] * count, contexts or [None] * count, np.zeros(count, np.int64))
        probabilities = self._policy.distributions(offers)
        played = self._policy.draw(probabilities, np.arange(self._draws, self._draws + count))
        self._draws += count

        def learn(rewards: Array) -> None:
            if privacy := self._settings.privacy:
                rewards = np.where(rewards, privacy.estimate(1), privacy.estimate(0))
            how = np.full(count, np.nan), np.zeros(count, bool), np.ones(count, bool)
            losses = self._settings.loss(rewards)
            self._policy.learn(Outcomes(offers, probabilities, played, losses, *how))

        return played, learn


class Thompson:
    """One draw from the posterior for each request. It ignores the context."""

    def __init__(self, world: World, seed: int) -> None:
        arms = ExperimentSettings.model_validate(world.settings).arms
        self._world, self._rng = world, np.random.default_rng([seed, 1])
        self._pulls, self._totals, self._squares = np.zeros((3, len(arms)))
        parts = [list(arm.features.items()) if arm.features else [] for arm in arms]
        columns = sorted({part for own in parts for part in own})
        self._terms = np.array([[1.0, *(part in own for part in columns)] for own in parts])

    def choose(self, count: int, contexts: Sequence[Features] | None) -> Chosen:
        draws = getattr(self, f"_{self._world.yardstick}")((count, len(self._pulls)))
        played = draws.argmax(axis=1)

        def learn(rewards: Array) -> None:
            if self._world.yardstick != "gaussian":
                rewards = (rewards > 0).astype(float)
            for sums, power in ((self._pulls, 0), (self._totals, 1), (self._squares, 2)):
                sums += np.bincount(played, rewards**power, len(sums))

        return played, learn

    def _beta(self, shape: tuple[int, int]) -> Array:
        rates = self._rng.beta(1 + self._totals, 1 + self._pulls - self._totals, shape)
        draws: Array = rates * np.array(self._world.prices or 1.0)
        return draws

    def _gaussian(self, shape: tuple[int, int]) -> Array:
        """With one variance for all arms."""
        pulls = self._pulls + 1e-9
        means = self._totals / pulls
        variance = np.sum(self._squares - means * self._totals) / pulls.sum() + 1e-9
        return self._rng.normal(means, np.sqrt(variance / pulls), shape)

    def _linear(self, shape: tuple[int, int]) -> Array:
        """Each part's effect has a prior deviation of the mean rate."""
        terms, rate = self._terms, (self._totals.sum() + 1) / (self._pulls.sum() + 2)
        noise = rate * (1 - rate)
        precision = terms.T * self._pulls @ terms / noise + np.eye(len(terms.T)) / rate**2
        covariance = np.linalg.inv(precision)
        mean = covariance @ (self._totals @ terms) / noise
        draws: Array = self._rng.multivariate_normal(mean, covariance, shape[0]) @ terms.T
        return draws


PLAYERS: dict[str, type[Player]] = {"auto": Served, "learner": Learner, "thompson": Thompson}
