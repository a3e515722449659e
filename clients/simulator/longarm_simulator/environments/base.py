"""What an environment is: a stream of rounds, each with every arm's outcome and true mean."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

Objective = Literal["reward", "loss"]


@dataclass(frozen=True, slots=True)
class Arm:
    name: str
    features: Mapping[str, Any] | Sequence[float] | None = None


@dataclass(slots=True)
class Round:
    """One decision to make. All figures are in the objective's own units and sign."""

    arms: Sequence[Arm]
    """If the round offers the fixed arms, this is the same object as `Environment.arms`."""
    outcomes: Sequence[float]
    """The outcome that each arm would give, including noise and contamination."""
    means: Sequence[float]
    """Each arm's true mean, without contamination."""
    target: float
    """The mean that regret is measured from. It is that of the run's best fixed arm or, if the arms
    or the context change, that of this round's best arm.
    """
    context: Mapping[str, Any] | None = None
    scale: float | None = None
    """The size of this round's noise, where the environment reveals it."""
    attention: Sequence[float] = (1.0,)
    """For a ranking, how often each position is seen. The target is then the best ranking's."""
    depth: int = 1
    """How many positions are seen in this round. The others get the outcome 0."""


@dataclass(frozen=True, slots=True)
class Hints:
    """What a well-informed user would tell a learner that needs to know about the noise."""

    moment: float
    scale: float
    contamination: float = 0.0


@dataclass(frozen=True, slots=True)
class Environment:
    """The rounds of one run. It can be played only once, so build it again for another run."""

    objective: Objective
    arms: Sequence[Arm]
    """The fixed arms. This is empty if every round brings its own."""
    hints: Hints
    rounds: Iterator[Round]
    factors: Mapping[str, Sequence[str | int]] | None = None
    """Set if the fixed arms are the combinations of these factors' levels."""


@dataclass(frozen=True, slots=True)
class Scenario:
    """A named kind of environment. The same length and seed always build the same rounds."""

    name: str
    summary: str
    build: Callable[[int, np.random.Generator], Environment]
    declared_context: Mapping[str, Sequence[str]] | None = None
    """Every value that the context can have. With these, a private run hides the context too."""
