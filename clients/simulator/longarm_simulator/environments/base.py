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
    """The very object `Environment.arms` where the round offers the fixed arms."""
    outcomes: Sequence[float]
    """What each arm would report, noise and pollution included."""
    means: Sequence[float]
    """Each arm's clean mean."""
    target: float
    """The clean mean that regret is counted from: that of the run's best fixed arm or, where
    the arms or the context change, of this round's best arm."""
    context: Mapping[str, Any] | None = None
    scale: float | None = None
    """The size of this round's noise, where the environment reveals it."""
    attention: Sequence[float] = (1.0,)
    """For a ranking, how often each position is seen. The target is then the best ranking's."""
    depth: int = 1
    """How many positions are seen in this round. The others report 0."""


@dataclass(frozen=True, slots=True)
class Hints:
    """What a well-informed user would tell the learners that ask."""

    moment: float
    scale: float
    contamination: float = 0.0


@dataclass(frozen=True, slots=True)
class Environment:
    """One run's world. It can be played once; build it again to play it again."""

    objective: Objective
    arms: Sequence[Arm]
    """The fixed arms; empty where every round brings its own."""
    hints: Hints
    rounds: Iterator[Round]
    factors: Mapping[str, Sequence[str | int]] | None = None
    """Where the fixed arms are the combinations of these."""


@dataclass(frozen=True, slots=True)
class Scenario:
    """A named kind of environment. The same length and seed build the same one."""

    name: str
    summary: str
    build: Callable[[int, np.random.Generator], Environment]
    declared_context: Mapping[str, Sequence[str]] | None = None
    """Every value that its context can have. With these, a private run hides the context too."""
