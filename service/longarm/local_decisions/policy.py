"""The published policy, in one form for every learner. See docs/reference/local-protocol.md."""

from typing import Any, Literal

from pydantic import Field

from longarm.common.values import Strict
from longarm.experiments.settings import Objective


class Feature(Strict):
    path: list[str | int]
    """Keys of objects and places in lists, from the top of the context."""
    category: int | None
    """With it, the feature is 1 where a value there has this hash. Without, it is the number."""


class Tree(Strict):
    """Split n has the n-th item of each of the first four lists."""

    features: list[int]
    thresholds: list[float]
    below: list[int]
    """Where to go if the feature is below the threshold: split n, or leaf −1 − n."""
    otherwise: list[int]
    leaves: list[list[int]]
    """Each is an arm's place, its votes, another's place, and so on."""


class PolicyModel(Strict):
    shares: list[float]
    """What each arm gets in any context. The trees vote on the rest."""
    features: list[Feature]
    trees: list[Tree]
    power: int


class PolicyHoldout(Strict):
    arm: str
    share: float


class SignedPolicy(Strict):
    """All that a decision depends on. An upload brings it back, so the server stores none."""

    format: Literal[1]
    version: str = Field(pattern="^[0-9a-f]*$")
    """The server's signature of all the rest."""
    hour: int
    """When it was made, in hours since 1970."""
    learned: int
    """How many outcomes the learner had learned."""
    id_prefix: str
    salt: str
    objective: Objective
    window_seconds: float
    arms: list[str]
    """The active ones."""
    inactive: list[int]
    """The hashes of the names of the others."""
    paused_on: str | None
    holdout: PolicyHoldout | None
    floor: float
    caps: list[float] | None
    model: PolicyModel


class PublishedPolicy(SignedPolicy):
    payloads: list[Any]
    """One for each of `arms`."""
