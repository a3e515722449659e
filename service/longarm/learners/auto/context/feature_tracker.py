"""Finds the features that come up often enough to be learned from, and a scale for each number.

Ids never repeat, so they never get past this point.
"""

from dataclasses import dataclass, field
from statistics import median_low
from typing import NamedTuple

from longarm.learners.auto.context.features import MAX_VALUES, Flat, is_number

MAX_NAMES = 2 * MAX_VALUES
_HALF_LIFE = 256
_SIGHTINGS = 4
_FIRST_SAMPLE, _FULL_SAMPLE = 9, 48
_SMALLEST_SCALE = 1e-200


class Feature(NamedTuple):
    name: str
    centre: float = 0.0
    scale: float = 1.0


@dataclass(slots=True)
class FeatureTracker:
    counts: dict[str, int] = field(default_factory=dict)
    """Sightings, halved now and then; a name is forgotten at 0."""
    samples: dict[str, list[float]] = field(default_factory=dict)
    """The first values of each number, while they still refine its scale."""
    scales: dict[str, list[float]] = field(default_factory=dict)
    age: int = 0

    def observe(self, flat: Flat) -> None:
        counts = self.counts
        for name, value in flat.items():
            counts[name] = counts.get(name, 0) + 1
            if name in self.samples or (name not in self.scales and is_number(name)):
                self._sample(name, value)
        self.age += 1
        if len(counts) > MAX_NAMES:
            self._keep({name: count for name, count in counts.items() if count > 1})
        while self.age >= _HALF_LIFE or len(self.counts) > MAX_NAMES:
            self._keep({name: count // 2 for name, count in self.counts.items() if count > 1})
            self.age = 0

    def regulars(self) -> list[Feature]:
        """The commonest first. A number needs a scale as well."""
        names = [name for name, count in self.counts.items() if count >= _SIGHTINGS]
        names.sort(key=self.counts.__getitem__, reverse=True)
        return [
            Feature(name, *self.scales.get(name, ()))
            for name in names
            if name in self.scales or name not in self.samples
        ]

    def _sample(self, name: str, value: float) -> None:
        sample = self.samples[name] = [*self.samples.get(name, ()), value][-_FULL_SAMPLE:]
        if len(sample) < _FIRST_SAMPLE or min(sample) == max(sample):
            return
        centre = median_low(sample)
        distances = sorted(abs(value - centre) for value in sample if value != centre)
        # The upper quartile, which one wild value does not reach.
        self.scales[name] = [centre, max(distances[3 * (len(distances) - 1) // 4], _SMALLEST_SCALE)]
        if len(sample) == _FULL_SAMPLE:
            del self.samples[name]

    def _keep(self, counts: dict[str, int]) -> None:
        self.counts = counts
        self.samples = {name: sample for name, sample in self.samples.items() if name in counts}
        self.scales = {name: scale for name, scale in self.scales.items() if name in counts}
