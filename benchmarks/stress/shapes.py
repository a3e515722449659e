"""Workloads that make an experiment heavy: some named ones, and others drawn at random."""

from dataclasses import dataclass
from random import Random
from typing import Any, Self

_BODY_BYTES = 1_000_000


@dataclass(frozen=True)
class Workload:
    arms: int = 2
    features: int = 0
    """The length of each arm's vector."""
    payload: int = 0
    """The size of one arm's payload, in bytes."""
    context: int = 0
    """How many values the context has."""
    count: int = 1
    learner: str = "auto"
    limits: int = 0
    role: str = "server"
    brings_arms: bool = False
    batches: int = 1
    """How many batches of acts come before their feedback, which then comes as a shuffled file."""
    window: float = 3_600
    """With a short window, all the decisions settle together on a default."""

    @classmethod
    def drawn(cls, draw: Random) -> Self:
        pick = draw.choice
        learner = pick(["auto", "auto", "auto", "ftpl", "thompson", "linucb", "hvt-ucb"])
        role = pick(["server", "client"])
        return cls(
            arms=pick([2, 30, 200, 1_000]),
            features=pick([5, 128, 512] if "ucb" in learner else [0, 5, 128, 512]),
            payload=pick([0, 10_000, 900_000]),
            context=pick([0, 10, 150] if role == "client" else [0, 10, 1_000, 50_000]),
            count=pick([1, 1, 10, 50]),
            learner=learner,
            limits=pick([0, 0, 1, 5]) if learner == "auto" else 0,
            role=role,
            brings_arms=role == "server" and draw.random() < 0.3,
            window=pick([3_600, 3_600, 2]),
        )

    def settings(self) -> dict[str, Any]:
        told: dict[str, dict[str, float]] = {
            "ftpl": {"horizon": 10_000, "scale": 1},
            "hvt-ucb": {"horizon": 10_000, "scale": 1, "max_coefficient_norm": 0.01},
        }
        feedback = {"window_seconds": self.window, "bounds": [0, 10]}
        limited = {"better": "lower", "limit": 0.4, "bounds": [0, 10]}
        return {
            "learner": {"kind": self.learner, **told.get(self.learner, {})},
            "feedback": feedback | ({"default": 1} if self.window < 10 else {}),
            "metrics": {f"cost-{n}": limited for n in range(self.limits)},
        }

    def all_arms(self, draw: Random) -> list[dict[str, Any]]:
        count = min(self.arms, 80_000 // (self.features or 1)) if self.brings_arms else self.arms
        arms: list[dict[str, Any]] = [{"name": f"arm-{n}"} for n in range(count)]
        for arm in arms if self.features else ():
            size = self.features**-0.5
            arm["features"] = [round(draw.uniform(-size, size), 4) for _ in range(self.features)]
        if self.payload and not self.brings_arms:
            arms[0]["payload"] = [{"n": 1}] * (self.payload // 9)
        return arms

    def request(self, name: str, draw: Random) -> dict[str, Any]:
        request: dict[str, Any] = {"experiment": name}
        if self.context:
            values = (
                draw.choice([round(draw.random(), 2), "a", "b c"]) for _ in range(self.context)
            )
            request["context"] = {f"k{n}": value for n, value in enumerate(values)}
        if self.count > 1:
            request["count"] = self.count
        return request | ({"arms": self.all_arms(draw)} if self.brings_arms else {})


def in_bodies(items: list[Any], sizes: list[int]) -> list[list[Any]]:
    """Split items into as few groups as the limits on a body and on a batch allow."""
    groups: list[list[Any]] = [[]]
    room = _BODY_BYTES
    for item, size in zip(items, sizes, strict=True):
        if groups[-1] and (size > room or len(groups[-1]) == 1_000):
            groups.append([])
            room = _BODY_BYTES
        groups[-1].append(item)
        room -= size + 1
    return groups


NAMED = {
    "1,000 arms with features": Workload(arms=1_000, features=5, role="client"),
    "a payload of 900 kB": Workload(payload=900_000, role="client"),
    "200 long vectors": Workload(arms=200, features=512, role="client"),
    "a slow learner": Workload(arms=3, features=512, learner="hvt-ucb", window=2),
    "1,000 arms of 128 numbers": Workload(arms=1_000, features=128),
    "a context of 1 MB": Workload(context=60_000),
    "arms in each request": Workload(arms=1_000, features=80, context=10, brings_arms=True),
    "a file of feedback under a limit": Workload(arms=10, context=5, limits=1, batches=5),
    "rankings under limits": Workload(arms=1_000, features=32, context=40, count=50, limits=5),
}
