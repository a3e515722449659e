"""A table with every arm's outcome for every row, played once. A row is one request."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from longarm_simulator.environments.base import Arm, Environment, Hints, Objective, Round, Scenario
from longarm_simulator.errors import SimulationError
from longarm_table_reader.errors import listed


@dataclass(frozen=True, slots=True)
class OutcomeTable:
    name: str
    objective: Objective
    arms: Sequence[str]
    outcomes: NDArray[np.float64]
    """A row for each request, and a column for each arm."""
    context: Mapping[str, Sequence[Any]]
    """By column and then by row, with None for a missing value."""

    @property
    def rows(self) -> int:
        return len(self.outcomes)

    def scenario(self, shuffle: bool) -> Scenario:
        """Regret is against the best arm for each row."""
        order = "shuffled" if shuffle else "in order"
        summary = f"{self.rows:,} rows of {len(self.arms)} arms, {order}; {self._context_summary()}"
        return Scenario(self.name, summary, partial(self._build, shuffle))

    def check_length(self, rounds: int) -> None:
        if rounds > self.rows:
            raise SimulationError(
                f"{self.name} has {self.rows:,} rows and each is played once, "
                f"so it cannot fill {rounds:,} rounds"
            )

    def _context_summary(self) -> str:
        """List the text columns, since one stray word turns a column of numbers into text."""
        if not self.context:
            return "no context"
        texts = [name for name, cells in self.context.items() if str in map(type, cells)]
        return f"context columns: {len(self.context)}, with text in {listed(texts) or 'none'}"

    def _build(self, shuffle: bool, rounds: int, rng: np.random.Generator) -> Environment:
        self.check_length(rounds)
        order = rng.permutation(self.rows)[:rounds].tolist() if shuffle else range(rounds)
        arms = tuple(Arm(name) for name in self.arms)
        best = min if self.objective == "loss" else max

        def play() -> Iterator[Round]:
            for row in order:
                outcomes = self.outcomes[row].tolist()
                cells = ((name, column[row]) for name, column in self.context.items())
                context = {name: cell for name, cell in cells if cell is not None}
                yield Round(arms, outcomes, outcomes, best(outcomes), context or None)

        scale = float(np.sqrt(np.mean(self.outcomes**2, axis=0)).max())
        return Environment(self.objective, arms, Hints(moment=2, scale=scale or 1.0), play())
