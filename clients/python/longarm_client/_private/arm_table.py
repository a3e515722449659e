"""The table from which a device draws its arm, where the context is private."""

from bisect import bisect_right
from collections.abc import Mapping
from itertools import accumulate
from math import prod
from secrets import randbelow
from typing import Any

from longarm_client._errors import unreadable
from longarm_client._private.noise import Privacy


class ArmTable:
    """All of a table is checked as it arrives.

    If a flaw in one row could make `act` fail, a server could tell by the missing report that a
    device was in that cell.
    """

    def __init__(self, experiment: str, published: Any, privacy: Privacy) -> None:
        try:
            privacy.check(experiment, published["privacy"])
            self._declared = privacy.context or {}
            self._keys: list[str] = published["keys"]
            self.version: str = published["version"]
            self.objective: str = published["objective"]
            self.window_seconds: float = published["window_seconds"]
            self.arms: list[str] = published["arms"]
            self.payloads: list[Any] = published["payloads"]
            self.weights: list[list[int]] = published["weights"]
            self.subset_size: int = published["subset_size"]
            self.symbols = 2 * len(self.weights) * len(self.arms)
            is_sound = self._is_sound()
        except (LookupError, TypeError):
            is_sound = False
        if not is_sound:
            raise unreadable("a table of arms")

    def cell(self, places: Mapping[str, int]) -> int:
        cell = 0
        for key in self._keys:
            cell = cell * len(self._declared[key]) + places[key]
        return cell

    def draw(self, cell: int) -> int:
        """The place of an arm."""
        ends = list(accumulate(self.weights[cell]))
        return bisect_right(ends, randbelow(ends[-1]))

    def _is_sound(self) -> bool:
        lists = self._keys, self.arms, self.payloads, self.weights, *self.weights
        return (
            all(type(one) is list for one in lists)
            and all(type(text) is str for text in (self.version, *self.arms))
            and sorted(self._keys) == sorted(self._declared)
            and len(self.weights) == prod(map(len, self._declared.values()))
            and {*map(len, self.weights)} == {len(self.arms)} == {len(self.payloads)}
            and all(type(one) is int and 0 <= one < 256 for row in self.weights for one in row)
            and all(map(any, self.weights))
            and type(self.subset_size) is int
            and 0 < self.subset_size < self.symbols
            and 0 < self.window_seconds < 1e9
        )
