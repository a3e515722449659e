"""The published policy, in one form for every learner. See docs/reference/local-protocol.md."""

from typing import Any, Literal

from pydantic import Field

from longarm.common.values import Strict
from longarm.experiments.settings import Objective


class Feature(Strict):
    """A number that the trees read from the context."""

    path: list[str | int]
    """The object keys and list indexes that lead from the top of the context to the value."""
    category: int | None
    """If set, the feature is 1 where a value at the path has this hash. If not, it is
    the number.
    """


class Tree(Strict):
    """A decision tree. Split n is described by item n of each of the first four lists."""

    features: list[int]
    thresholds: list[float]
    below: list[int]
    """Where to go if the feature is below the threshold: split n, or leaf −1 − n."""
    otherwise: list[int]
    leaves: list[list[int]]
    """For each leaf, a flat list of pairs: an arm's index, and then its votes."""


class PolicyModel(Strict):
    """A small forest that imitates the learner's probabilities."""

    shares: list[float]
    """The probability that each arm gets in any context. The trees vote on the remainder."""
    features: list[Feature]
    trees: list[Tree]
    power: int
    """Each arm's votes are raised to this power before they are turned into shares."""


class PolicyHoldout(Strict):
    arm: str
    share: float


class SignedPolicy(Strict):
    """All that a local decision depends on. An upload sends it back, so the server stores none."""

    format: Literal[1]
    version: str = Field(pattern="^[0-9a-f]*$")
    """The server's signature of all the other fields."""
    hour: int
    """When the policy was made, in hours since 1970."""
    learned: int
    """How many outcomes the learner had learned."""
    id_prefix: str
    """What the id of each decision must start with."""
    salt: str
    """The salt of all hashes, and of the assignment to the holdout."""
    objective: Objective
    window_seconds: float
    arms: list[str]
    """The names of the active arms."""
    inactive: list[int]
    """The hashes of the names of the paused and retired arms."""
    paused_on: str | None
    holdout: PolicyHoldout | None
    floor: float
    """The share of probability that is spread evenly over the offered arms."""
    caps: list[float] | None
    """The `max_share` of each of `arms`, if any of them has one."""
    model: PolicyModel


class PublishedPolicy(SignedPolicy):
    payloads: list[Any]
    """The payload of each of `arms`."""
