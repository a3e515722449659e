"""What the verdict takes from entries of the log. It names no subject, and holds no context."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from msgspec import Struct, structs
from numpy.typing import NDArray

from longarm.verdict.estimates import Bools, Floats, Ints

NO_GROUP, LEARNER, HOLDOUT = -1, 0, 1


class OutcomeRows(Struct, frozen=True):
    """Every array has a row for each entry."""

    offers: list[tuple[str, ...]]
    """The distinct lists of candidates."""
    names: list[str]
    """Those of the outcomes, for the columns of `before`, `after` and `weights`."""

    number: Ints
    """Requests are numbered in the order in which they were made."""
    made_at: Ints
    offer: Ints
    index: Ints
    """Of the arm that was played, among the candidates."""
    probabilities: Floats
    is_play: Bools
    """The learner drew it, for the first position, so it compares the arms."""
    group: NDArray[np.int8]
    """Its side of the lift, if it counts for that."""
    is_top: Bools
    """It is not below the first position of a ranking."""
    is_first: Bools
    """It is its subject's first decision that counts for the lift."""
    bucket: NDArray[np.uint16]
    """All of a subject's decisions have the same."""
    default: Floats
    """What the objective counts as if nobody reports it, or NaN."""
    context: NDArray[np.float32]
    """A sketch of it, with no columns where no row has one."""
    labels: NDArray[np.int32]
    """For each key of the segments, a short hash of its value."""
    before: Floats
    """The value that the entry replaces, or NaN."""
    after: Floats
    weights: Floats
    """How many times each value counts: more than once where it is one of a sample."""

    def __len__(self) -> int:
        return len(self.number)

    def __getitem__(self, rows: slice | Ints | Bools) -> Self:
        offers, names, *arrays = structs.astuple(self)
        return type(self)(offers, names, *(array[rows] for array in arrays))

    @classmethod
    def joined(cls, parts: Sequence["OutcomeRows"]) -> "OutcomeRows":
        """The result depends on the rows alone, and not on how they were split into parts."""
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
    """The values of one outcome. A correction is two rows: -1 times the old value, and the new."""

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
        """Those that a play offered, and those that any row played."""
        rows, offers = self.rows, self.rows.offers
        offered = {arm for code in set(rows.offer[rows.is_play].tolist()) for arm in offers[code]}
        others = zip(rows.offer[~rows.is_play].tolist(), rows.index[~rows.is_play].tolist())  # noqa: B905
        return sorted(offered | {offers[code][index] for code, index in set(others)})

    @cached_property
    def places(self) -> Ints:
        """`[offer, candidate]` is its place in `arms`, or the place after the last one."""
        place, last = {arm: at for at, arm in enumerate(self.arms)}, len(self.arms)
        found = np.full((len(self.rows.offers), self.rows.probabilities.shape[1]), last)
        for code, offer in enumerate(self.rows.offers):
            found[code, : len(offer)] = [place.get(arm, last) for arm in offer]
        return found

    @cached_property
    def played(self) -> Ints:
        found: Ints = self.places[self.rows.offer, self.rows.index]
        return found
