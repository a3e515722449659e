"""A home page: three slots, readers with an interest, and articles that come and go."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from longarm_simulator.environments.base import Arm, Environment, Hints, Round, Scenario

_TOPICS = ("world", "sport", "science", "culture", "money", "travel")
_ATTENTION = (1.0, 0.5, 0.25)
_LIFETIME = 2_000
"""An article's mean lifetime, in rounds."""


@dataclass(frozen=True)
class HomePage:
    """An article's appeal depends on its topic, its length, the reader, and a random part."""

    articles: int
    revenue: bool = False
    """A click is worth a log-normal amount, with σ = 1.5 and a mean of 1."""

    def build(self, rounds: int, rng: np.random.Generator) -> Environment:
        hints = Hints(moment=2, scale=1.5 if self.revenue else 0.5)
        return Environment("reward", (), hints, self._rounds(rounds, rng))

    def _rounds(self, rounds: int, rng: np.random.Generator) -> Iterator[Round]:
        popularity, liking_for_length = rng.normal(0, 0.4, len(_TOPICS)), rng.normal(0, 0.3)
        numbers, arms = count(), [Arm("")] * self.articles
        topics, appeals = np.zeros(self.articles, int), np.zeros(self.articles)

        def publish(place: int) -> None:
            topic, length = int(rng.integers(len(_TOPICS))), rng.normal()
            features = {"topic": _TOPICS[topic], "minutes": round(6 + 2 * length, 1)}
            arms[place], topics[place] = Arm(f"article-{next(numbers)}", features), topic
            appeals[place] = popularity[topic] + liking_for_length * length + rng.normal(0, 0.4)

        for place in range(self.articles):
            publish(place)
        for _ in range(rounds):
            if rng.random() < self.articles / _LIFETIME:
                publish(int(rng.integers(self.articles)))
            interest, device = int(rng.integers(len(_TOPICS))), rng.choice(["phone", "desktop"])
            means = 1 / (1 + np.exp(3 - appeals - 1.5 * (topics == interest)))
            amount = rng.lognormal(-1.125, 1.5) if self.revenue else 1.0
            yield Round(
                arms.copy(),
                (amount * (rng.random(self.articles) < means)).tolist(),
                means.tolist(),
                float(np.sort(means)[::-1][: len(_ATTENTION)] @ _ATTENTION),
                {"interest": _TOPICS[interest], "device": str(device)},
                attention=_ATTENTION,
                depth=int((rng.random() < np.array(_ATTENTION)).sum()),
            )


SCENARIOS = [
    Scenario(
        "home-page",
        "Three slots, seen less and less, for 30 articles that come and go",
        HomePage(30).build,
    )
]
