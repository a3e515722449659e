"""What a peer is handed and `auto` is not: encoded features and scaled outcomes."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from benchmarks.arena.flatten import flatten, is_number
from longarm_simulator.environments.base import Environment
from longarm_simulator.environments.synthetic import Array

_FEWEST_ROWS = 3
_TAIL = 0.01


class Encoding:
    """Made from the whole run, in advance. Numbers are standardised, and words are one-hot."""

    def __init__(self, run: Environment) -> None:
        rounds = list(run.rounds)
        values = defaultdict(list)
        for round_ in rounds:
            for feature, value in flatten(round_.context).items():
                values[feature].append(value)
        kept = {feature: seen for feature, seen in values.items() if len(seen) >= _FEWEST_ROWS}
        self._positions = {feature: position for position, feature in enumerate(kept)}
        self._centres = np.array([np.mean(kept[f]) if is_number(f) else 0.0 for f in kept])
        self._widths = np.array([np.std(seen) or 1.0 for seen in kept.values()])
        self._missing = self._centres.tolist()
        self.arms = len(run.arms)
        self.sample = np.array([self.features(round_.context) for round_ in rounds])

        sign = 1.0 if run.objective == "loss" else -1.0
        losses = sign * np.array([round_.outcomes for round_ in rounds])
        low, high = np.quantile(losses, [_TAIL, 1 - _TAIL])
        if low == high:
            low, high = losses.min(), losses.max()
        self._low, self._span = float(low), float(high - low) or 1.0

    def features(self, context: Mapping[str, Any] | None) -> Array:
        """A missing number counts as the mean."""
        raw = self._missing.copy()
        for feature, value in flatten(context).items():
            if (position := self._positions.get(feature)) is not None:
                raw[position] = value
        features: Array = (raw - self._centres) / self._widths
        return features

    def loss(self, loss: float) -> float:
        """Scales a loss to [−1, 0]. It clips the tails, or one outlier would squash the rest."""
        return min(max((loss - self._low) / self._span, 0.0), 1.0) - 1
