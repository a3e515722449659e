"""The reader that keeps the verdict's sums for each common value of the `segments` keys."""

from hashlib import blake2b
from typing import Any

import numpy as np
from msgspec import Struct, json
from numpy.typing import NDArray

from longarm.common.arrays import Ints
from longarm.decisions.readers.blocks import BlockReader, restored
from longarm.decisions.readers.entries import Entries
from longarm.experiments.model import Experiment
from longarm.verdict.clusters import subject_hashes
from longarm.verdict.rows import Observations
from longarm.verdict.segments import POOLED, SegmentTallies
from longarm.verdict.series import OutcomeFilter
from longarm.verdict.tally import Tally

LEAST_SUBJECTS = 10
"""A value is stored only once this many subjects share it. Until then only a short hash is."""

_LONGEST_VALUE = 80
_MAX_REMEMBERED = 512
_USUAL_VALUES = 4


class SegmentSums(Struct, frozen=True):
    screen: OutcomeFilter
    by_key: dict[str, SegmentTallies]


class SeenValues(Struct):
    """The values of one context key that have been seen."""

    shared: dict[str, int] = {}
    """For each value that enough subjects share, its label, keyed by the value's JSON."""
    subjects: dict[int, list[int]] = {}
    """For the label of each other recent value, the hashes of the subjects who had it."""

    def labels(self, values: list[object], subjects: list[int], salt: bytes) -> list[int]:
        found, known = [], dict[object, int]()
        for value, subject in zip(values, subjects, strict=True):
            # Only strings and None are cached, because True equals 1 and a list cannot be a dict
            # key.
            is_simple = value is None or type(value) is str
            if not (is_simple and (label := known.get(value)) is not None):
                label = self._label(value, subject, salt)
                if is_simple and label not in self.subjects and len(self.shared) < _MAX_REMEMBERED:
                    known[value] = label
            found.append(label)
        return found

    def _label(self, value: object, subject: int, salt: bytes) -> int:
        if isinstance(value, dict | list):
            return POOLED
        plain = int(value) if type(value) is float and value.is_integer() else value
        if (label := self.shared.get(text := json.encode(plain).decode())) is not None:
            return label
        if len(text) > _LONGEST_VALUE:
            return POOLED
        label = int.from_bytes(blake2b(text.encode(), key=salt, digest_size=3).digest())
        if subject not in (seen := self.subjects.pop(label, [])):
            seen.append(subject)
        if len(seen) < LEAST_SUBJECTS:
            _remember(self.subjects, label, seen)
        else:
            _remember(self.shared, text, label)
        return label


class Segments(BlockReader[SegmentSums]):
    name = "segments"
    sums_type = SegmentSums

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        settings, self._salt = experiment.settings, experiment.seed[:32]
        self._values = {key: SeenValues() for key in settings.segments}
        copies = _USUAL_VALUES * len(settings.segments)
        self._tally = Tally(planned=settings.planned_decisions, copies=copies)

    def take(self, entries: Entries) -> None:
        if self._values:
            super().take(entries)

    def empty(self) -> SegmentSums:
        return SegmentSums(
            OutcomeFilter(), {key: SegmentTallies(self._tally) for key in self._values}
        )

    def added(self, name: str, sums: SegmentSums, observed: Observations) -> SegmentSums:
        screen, believed = sums.screen.passed(observed, self.contamination)
        observed, origin = observed.where(believed), screen.origin or 0.0
        labels = observed.rows.labels.astype(np.int64)
        by_key = {
            key: split.with_rows(observed, labels[:, at], origin)
            for at, (key, split) in enumerate(sums.by_key.items())
        }
        return SegmentSums(screen, by_key)

    def of_contexts(
        self, entries: Entries, numbers: Ints
    ) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
        subjects, salt = subject_hashes(entries.subject, numbers).tolist(), self._salt
        labels = [
            values.labels(
                [one.get(key) if one else None for one in entries.context], subjects, salt
            )
            for key, values in self._values.items()
        ]
        return np.zeros((len(entries), 0), np.float32), np.array(labels, np.int32).T

    def shown(self, key: str) -> dict[int, str]:
        """The JSON of each value that is shown separately, by label, the most common first."""
        split = self.current().by_key[key]
        texts = {label: text for text, label in self._values[key].shared.items()}
        return {label: texts[label] for label in split.common(texts)}

    def dump(self) -> Any:
        return super().dump() | {"values": self._values}

    def restore(self, state: Any) -> None:
        super().restore(state)
        self._values = restored(state["values"], dict[str, SeenValues])


def _remember(known: dict[Any, Any], key: object, value: object) -> None:
    known[key] = value
    if len(known) > _MAX_REMEMBERED:
        del known[next(iter(known))]
