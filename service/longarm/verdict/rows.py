"""The columns that the verdict needs from the log. They hold no subject and no raw context."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from msgspec import Struct, structs
from numpy.typing import NDArray

from longarm.common.arrays import Bools, Floats, Ints

NO_GROUP, LEARNER, HOLDOUT = -1, 0, 1


class OutcomeRows(Struct, frozen=True):
    """Entries of the log. Every array has one row for each entry."""

    offers: list[tuple[str, ...]]
    """The distinct lists of candidate arms. `offer` holds each row's index into this list."""
    names: list[str]
    """The names of the outcomes, one for each column of `before`, `after` and `weights`."""

    number: Ints
    """Requests are numbered in the order in which they were made."""
    made_at: Ints
    offer: Ints
    index: Ints
    """The index of the played arm among the row's candidates."""
    probabilities: Floats
    is_play: Bools
    """Whether the learner drew the arm, for the first position. Only such rows compare arms."""
    group: NDArray[np.int8]
    """`LEARNER` or `HOLDOUT`, or `NO_GROUP` if the decision does not count for the lift."""
    is_top: Bools
    """False for the positions of a ranking below the first."""
    is_first: Bools
    """Whether this is the subject's first decision that counts for the lift."""
    bucket: NDArray[np.uint16]
    """A hash bucket that all of a subject's decisions share."""
    default: Floats
    """The value that the objective gets if no feedback comes, or NaN."""
    context: NDArray[np.float32]
    """The hashed sketch of the context. It has no columns if no row has a context."""
    labels: NDArray[np.int32]
    """For each key in the `segments` setting, a short hash of its value."""
    before: Floats
    """The value that the entry replaces, or NaN."""
    after: Floats
    weights: Floats
    """The sampling weight of each value, which is 1 over its `sample_rate`."""

    def __len__(self) -> int:
        return len(self.number)

    def __getitem__(self, rows: slice | Ints | Bools) -> Self:
        offers, names, *arrays = structs.astuple(self)
        return type(self)(offers, names, *(array[rows] for array in arrays))

    @classmethod
    def joined(cls, parts: Sequence["OutcomeRows"]) -> "OutcomeRows":
        """Concatenate the parts. The result does not depend on how the rows were divided."""
        names = sorted({name for part in parts for name in part._names_in_use()})
        offers: dict[tuple[str, ...], int] = {}
        parts = [part._recoded(offers, names) for part in parts]
        widths = {"probabilities": max(map(len, offers), default=0)}
        widths["context"] = max(part.context.shape[1] * bool(part.context.any()) for part in parts)
        arrays: list[Any] = [
            np.concatenate([_of_width(getattr(part, field), widths.get(field)) for part in parts])
            for field in cls.__struct_fields__[2:]
        ]
        return cls(list(offers), names, *arrays)

    def widths(self) -> Ints:
        """How many candidates each row has."""
        return np.array(list(map(len, self.offers)), np.int64)[self.offer]

    def observed(self, name: str) -> "Observations":
        column = self.names.index(name)
        old, new = (np.flatnonzero(~np.isnan(one[:, column])) for one in (self.before, self.after))
        rows = self if len(new) == len(self) and not len(old) else self[np.concatenate([old, new])]
        outcomes = np.concatenate([self.before[old, column], self.after[new, column]])
        multiplicity = np.repeat([-1.0, 1.0], [len(old), len(new)])
        return Observations(rows, outcomes, multiplicity, rows.weights[:, column])

    def _names_in_use(self) -> list[str]:
        unused = np.isnan(self.after).sum(axis=0) == len(self)
        return [name for name, is_unused in zip(self.names, unused, strict=True) if not is_unused]

    def _recoded(self, offers: dict[tuple[str, ...], int], names: list[str]) -> Self:
        codes = np.zeros(len(self.offers), np.int64)
        for code in dict.fromkeys((self.offer if len(codes) > 1 else self.offer[:1]).tolist()):
            codes[code] = offers.setdefault(self.offers[code], len(offers))
        if names == self.names:
            return structs.replace(self, offer=codes[self.offer])
        before, after = np.full((2, len(self), len(names)), np.nan)
        weights = np.ones_like(after)
        for at, name in enumerate(names):
            if name in self.names:
                own = self.names.index(name)
                before[:, at], after[:, at] = self.before[:, own], self.after[:, own]
                weights[:, at] = self.weights[:, own]
        columns = {"before": before, "after": after, "weights": weights}
        return structs.replace(self, offer=codes[self.offer], **columns)


def _of_width(array: NDArray[Any], width: int | None) -> NDArray[Any]:
    if width is None or array.shape[1] == width:
        return array
    return np.pad(array[:, :width], ((0, 0), (0, max(width - array.shape[1], 0))))


@dataclass(frozen=True)
class Observations:
    """The values of one outcome, with the rows that they belong to.

    A correction becomes two rows: the old value with a `multiplicity` of -1, and the new value.
    """

    rows: OutcomeRows
    outcomes: Floats
    multiplicity: Floats
    weights: Floats

    def __len__(self) -> int:
        return len(self.multiplicity)

    def where(self, kept: Bools) -> "Observations":
        if kept.all():
            return self
        return Observations(
            self.rows[kept], self.outcomes[kept], self.multiplicity[kept], self.weights[kept]
        )

    @cached_property
    def arms(self) -> list[str]:
        """The arms that any `is_play` row offered, and the arms that any row played."""
        rows, offers = self.rows, self.rows.offers
        offered = {arm for code in set(rows.offer[rows.is_play].tolist()) for arm in offers[code]}
        others = zip(rows.offer[~rows.is_play].tolist(), rows.index[~rows.is_play].tolist())  # noqa: B905
        return sorted(offered | {offers[code][index] for code, index in set(others)})

    @cached_property
    def places(self) -> Ints:
        """`[offer, candidate]`: the index into `arms`, or `len(arms)` if the arm is not there."""
        place, last = {arm: at for at, arm in enumerate(self.arms)}, len(self.arms)
        found = np.full((len(self.rows.offers), self.rows.probabilities.shape[1]), last)
        for code, offer in enumerate(self.rows.offers):
            found[code, : len(offer)] = [place.get(arm, last) for arm in offer]
        return found

    @cached_property
    def played(self) -> Ints:
        found: Ints = self.places[self.rows.offer, self.rows.index]
        return found
