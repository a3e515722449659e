"""What a policy means. `clients/policy-cases.json` holds this and the SDKs to the same answers."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from longarm.common.errors import InvalidRequestError, NoActiveArmError
from longarm.common.lots import text_hash
from longarm.learners.policy import with_floor
from longarm.local.policy import Feature, Holdout, Model, Policy


def candidates(policy: Policy, offered: Sequence[str] | None) -> list[int]:
    """As places in the policy's `arms`."""
    places = list(range(len(policy.arms)))
    if offered is not None:
        known = dict(zip(policy.arms, places, strict=True))
        if any(text_hash(policy.salt, arm) not in policy.inactive for arm in {*offered} - {*known}):
            raise InvalidRequestError("arms: one of them is not among the policy's")
        if not (places := [known[arm] for arm in offered if arm in known]):
            raise NoActiveArmError("arms: every one of them is paused or retired")
    if policy.paused_on is None:
        return places
    return [next((at for at in places if policy.arms[at] == policy.paused_on), places[0])]


def holdout_among(policy: Policy, places: Sequence[int]) -> Holdout | None:
    """None where everyone is in the learner's group."""
    holdout = policy.holdout if policy.paused_on is None else None
    return holdout if holdout and any(policy.arms[at] == holdout.arm for at in places) else None


def probabilities(
    policy: Policy, places: Sequence[int], context: Mapping[str, Any] | None
) -> Sequence[float]:
    """Of the candidates, in the learner's group."""
    everyones = _weights(policy.model, context, policy.salt)
    weights = [everyones[at] for at in places]
    total = sum(weights)
    even = [1 / len(places)] * len(places)
    found = with_floor(np.array(weights) / total, policy.floor).tolist() if total else even
    return _within(found, [policy.caps[at] for at in places]) if policy.caps else found


def as_category(value: Any) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return str(int(value)) if value % 1 == 0 else None
    return value if isinstance(value, str) else None


def _weights(model: Model, context: Mapping[str, Any] | None, salt: str) -> list[float]:
    if not model.trees:
        return model.shares
    values: dict[int, float] = {}
    votes = [0] * len(model.shares)
    for tree in model.trees:
        at = 0 if tree.features else -1
        while at >= 0:
            if (feature := tree.features[at]) not in values:
                values[feature] = _value(model.features[feature], context, salt)
            at = (tree.below if values[feature] < tree.thresholds[at] else tree.otherwise)[at]
        leaf = tree.leaves[-1 - at]
        for arm, count in zip(leaf[::2], leaf[1::2], strict=True):
            votes[arm] += count
    powers = [count**model.power for count in votes]
    scale = (1 - sum(model.shares)) / sum(powers)
    return [share + power * scale for share, power in zip(model.shares, powers, strict=True)]


def _value(feature: Feature, found: Any, salt: str) -> float:
    for step in feature.path:
        if isinstance(step, str):
            found = found.get(step) if isinstance(found, dict) else None
        else:
            found = found[step] if isinstance(found, list) and step < len(found) else None
    if feature.category is None:
        return found if type(found) in (int, float) else -math.inf
    texts = map(as_category, found if isinstance(found, list) else [found])
    return any(text is not None and text_hash(salt, text) == feature.category for text in texts)


def _within(chances: Sequence[float], caps: list[float]) -> list[float]:
    if (most := sum(caps)) <= 1:
        return [cap / most for cap in caps]
    held = [min(pair) for pair in zip(chances, caps, strict=True)]
    excess = sum(p - kept for p, kept in zip(chances, held, strict=True))
    part = excess and excess / (most - 1 + excess)
    return [p + (cap - p) * part for p, cap in zip(held, caps, strict=True)]
