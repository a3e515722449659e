"""Evaluates a policy's model, which gives each arm a weight for a context."""

import math
from collections.abc import Mapping
from copy import copy
from typing import Any

from longarm_client._hashing import text_hash

_MISSING = -math.inf


class ModelEvaluator:
    def __init__(self, model: Mapping[str, Any], salt: str) -> None:
        self.shares: list[float] = model["shares"]
        self._salt, self._rest = salt, 1.0 - sum(self.shares)
        self._trees = [_linked(tree, 0 if tree["features"] else -1) for tree in model["trees"]]
        self.reads_context = bool(self._trees)
        self._powers = [float(votes ** model["power"]) for votes in range(256)]
        self._feature_count = len(model["features"])
        self._numbers: list[tuple[int, str, list[str | int]]] = []
        self._categories: dict[tuple[str | int, ...], dict[int, int]] = {}
        for at, feature in enumerate(model["features"]):
            path, category = feature["path"], feature["category"]
            if category is None:
                self._numbers.append((at, path[0], path[1:]))
            else:
                self._categories.setdefault(tuple(path), {})[category] = at

    def with_floor(self, floor: float) -> "ModelEvaluator":
        """A copy whose weights include the exploration floor, spread evenly over all arms."""
        model, even = copy(self), floor / len(self.shares)
        model.shares = [even + (1 - floor) * share for share in self.shares]
        model._rest = (1 - floor) * self._rest
        return model

    def weights(self, context: Mapping[str, Any]) -> list[float]:
        if not self._trees:
            return self.shares
        values, votes = self._values(context), 0
        for node in self._trees:
            while type(node) is tuple:
                feature, threshold, below, otherwise = node
                node = below if values[feature] < threshold else otherwise
            votes += node
        table = self._powers
        powers = [table[count] for count in votes.to_bytes(len(self.shares), "little")]
        scale = self._rest / sum(powers)
        return [share + powers[arm] * scale for arm, share in enumerate(self.shares)]

    def _values(self, context: Mapping[str, Any]) -> list[float]:
        values = [0.0] * self._feature_count
        for at, key, deeper in self._numbers:
            value: Any = _find(context.get(key), deeper) if deeper else context.get(key)
            values[at] = value if type(value) is float or type(value) is int else _MISSING
        for path, places in self._categories.items():
            found = _find(context, path)
            for text in map(as_category, found if type(found) is list else (found,)):
                if text is not None and (bits := text_hash(self._salt, text)) in places:
                    values[places[bits]] = 1
        return values


def _linked(tree: Mapping[str, Any], at: int) -> Any:
    """Turns a tree's arrays into nested tuples, one for each split.

    A leaf becomes an integer with one byte for each arm, so that one addition adds all its votes.
    """
    if at < 0:
        leaf = tree["leaves"][-1 - at]
        return sum(votes << 8 * arm for arm, votes in zip(leaf[::2], leaf[1::2], strict=True))
    branches = (_linked(tree, tree[side][at]) for side in ("below", "otherwise"))
    return (tree["features"][at], float(tree["thresholds"][at]), *branches)


def _find(found: Any, path: Any) -> Any:
    for step in path:
        if type(step) is str:
            found = found.get(step) if type(found) is dict else None
        else:
            found = found[step] if type(found) is list and step < len(found) else None
    return found


def as_category(value: Any) -> str | None:
    if type(value) is str:
        return value
    if type(value) is bool:
        return str(value).lower()
    return str(int(value)) if type(value) in (int, float) and value % 1 == 0 else None
