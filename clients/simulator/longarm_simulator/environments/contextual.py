"""The best arm changes with each request, and the context is as untidy as an application's."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from longarm_simulator.environments.base import Arm, Environment, Hints, Round, Scenario
from longarm_simulator.environments.linear import GAUSSIAN, LinearWorld, student
from longarm_simulator.environments.synthetic import (
    NoiseModel,
    gaussian_noise,
    happens,
    student_noise,
)

_CHUNK = 256
_SEGMENTS = ("new", "casual", "loyal", "lapsed")
_ARMS = tuple(Arm(f"arm-{number}") for number in range(1, 5))

_STUDENT = student(1.5, moment=1.4)
_CLICKS = Hints(moment=2, scale=0.35)


def useless_contexts(rng: np.random.Generator) -> Iterator[dict[str, Any]]:
    """Ten features that affect nothing: numbers on all scales, words, flags, a list and an id."""
    while True:
        for age, basket, score, wait, *uniforms in rng.random((_CHUNK, 10)).tolist():
            country, browser, mobile, member, tag, user = uniforms
            yield {
                "user": {"id": f"u{int(user * 1e6)}", "age": 18 + 60 * age, "member": member < 0.3},
                "basket_cents": 10 ** (2 + 3 * basket),
                "score": 1e-4 * score,
                "seconds_idle": 300 * wait,
                "country": ("DE", "FR", "IN", "JP", "US")[int(5 * country)],
                "browser": ("chrome", "firefox", "safari")[int(3 * browser)],
                "mobile": mobile < 0.6,
                "tags": ["sale", "news"][: int(3 * tag)],
            }


def with_useless_context(scenario: Scenario) -> Scenario:
    """Add useless features to a scenario. A seed gives the same outcomes, so runs
    compare in pairs.
    """

    def build(rounds: int, rng: np.random.Generator) -> Environment:
        contexts = useless_contexts(rng.spawn(1)[0])
        environment = scenario.build(rounds, rng)
        dressed = (replace(round_, context=next(contexts)) for round_ in environment.rounds)
        return replace(environment, rounds=dressed)

    summary = f"`{scenario.name}`, with ten useless features"
    return Scenario(f"{scenario.name}-useless-context", summary, build)


def _segments(
    usual: float,
    lift: float,
    noise: NoiseModel,
    hints: Hints,
    rounds: int,
    rng: np.random.Generator,
) -> Environment:
    """Each segment has a favourite arm, which pays `lift` more than is usual."""
    table = usual + lift * rng.permutation(np.eye(len(_ARMS)))

    def play() -> Iterator[Round]:
        contexts = useless_contexts(rng.spawn(1)[0])
        for start in range(0, rounds, _CHUNK):
            segments = rng.integers(len(_SEGMENTS), size=min(_CHUNK, rounds - start))
            means = table[segments]
            for segment, outcome_row, mean_row in zip(
                segments.tolist(), noise(means, rng).tolist(), means.tolist(), strict=True
            ):
                context = next(contexts) | {"segment": _SEGMENTS[segment]}
                yield Round(_ARMS, outcome_row, mean_row, max(mean_row), context)

    return Environment("reward", _ARMS, hints, play())


def _linear_clicks(rounds: int, rng: np.random.Generator) -> Environment:
    def clicked(round_: Round) -> Round:
        rates = 0.15 * (1 + np.array(round_.means))
        return Round(round_.arms, happens(rates, rates, rng).tolist(), rates.tolist(), rates.max())

    environment = _new_arms(GAUSSIAN).build(rounds, rng)
    return replace(environment, hints=_CLICKS, rounds=map(clicked, environment.rounds))


_new_arms = partial(LinearWorld, dimension=10, arms=10, offers="new")

_BY_SEGMENT = "Each of four segments, among ten useless features, has its own best arm"
_NEW_ARMS = "Ten new arms each round, whose mean is linear in their ten features"

SCENARIOS = (
    Scenario(
        "segments-gaussian",
        f"{_BY_SEGMENT}; Gaussian noise",
        partial(_segments, 0.0, 0.5, gaussian_noise, GAUSSIAN.hints),
    ),
    Scenario(
        "segments-clicks",
        f"{_BY_SEGMENT}; clicks",
        partial(_segments, 0.1, 0.1, lambda means, rng: happens(means, means, rng), _CLICKS),
    ),
    Scenario(
        "segments-student",
        f"{_BY_SEGMENT}; Student-t(1.5) noise",
        partial(_segments, 0.0, 0.5, student_noise(1.5), _STUDENT.hints),
    ),
    Scenario("new-arms-gaussian", f"{_NEW_ARMS}; Gaussian noise", _new_arms(GAUSSIAN).build),
    Scenario("new-arms-clicks", f"{_NEW_ARMS}; clicks", _linear_clicks),
    Scenario("new-arms-student", f"{_NEW_ARMS}; Student-t(1.5) noise", _new_arms(_STUDENT).build),
)
