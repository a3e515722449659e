"""A published policy, prepared once so that each decision is fast.

The server checks uploads with this same class. The cases in `clients/policy-cases.json` hold the
TypeScript SDK to the same answers.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from longarm_client._caps import within_caps
from longarm_client._errors import ConflictError, InvalidRequestError, invalid
from longarm_client._hashing import hash_bucket, text_hash
from longarm_client._local.model import ModelEvaluator
from longarm_client._local.subject_draws import SubjectDraws
from longarm_client._values import encode

_FORMAT = 1


def not_local(detail: str) -> InvalidRequestError:
    return InvalidRequestError(detail, "not_local")


class Policy:
    """Arms are referred to by their place, which is their index in `arms`."""

    def __init__(self, published: Mapping[str, Any], etag: str | None = None) -> None:
        if published["format"] != _FORMAT:
            raise not_local("the policy has a later format than this SDK can read")
        self.etag, self._published = etag, published
        self.id_prefix: str = published["id_prefix"]
        self.objective: str = published["objective"]
        self.window_seconds: float = published["window_seconds"]
        self.arms: list[str] = published["arms"]
        self.payloads: list[Any] = published.get("payloads", [])
        self.places = {arm: place for place, arm in enumerate(self.arms)}

        self._salt, self._inactive = published["salt"], set(published["inactive"])
        self._floor, self._caps = published["floor"], published["caps"]
        self._paused_on = self.places.get(published["paused_on"])
        self.is_paused = self._paused_on is not None
        holdout = published["holdout"] if self._paused_on is None else None
        self._control = self.places.get(holdout["arm"]) if holdout else None
        self.holdout_share: float = holdout["share"] if holdout else 0
        self._model = ModelEvaluator(published["model"], self._salt)
        self._all = list(range(len(self.arms))) if self._paused_on is None else [self._paused_on]
        # If every arm is a candidate and none has a cap, the model can apply the floor itself.
        is_plain = not (self.is_paused or self._caps)
        self._with_floor = self._model.with_floor(self._floor) if is_plain else None
        self._without_context = self._from_weights(self._model.shares, self._all)

    @cached_property
    def as_uploaded(self) -> bytes:
        return encode({k: v for k, v in self._published.items() if k != "payloads"})

    @cached_property
    def subject_draws(self) -> SubjectDraws:
        return SubjectDraws(self._salt, self.arms, self.window_seconds)

    def candidates(self, offered: Sequence[str] | None) -> list[int]:
        if offered is None:
            return self._all
        for arm in offered:
            if not isinstance(arm, str):
                raise not_local("arms: only the server can judge an arm's own features; give names")
            if arm not in self.places and text_hash(self._salt, arm) not in self._inactive:
                raise not_local(f"arms: {arm!r} is not one of the experiment's own")
        if isinstance(offered, str) or not 0 < len(offered) == len(set(offered)):
            raise invalid("arms: it must be a list of names, each of them once")
        if not (places := [self.places[arm] for arm in offered if arm in self.places]):
            raise ConflictError("arms: every one of them is paused or retired", "no_active_arm")
        if self._paused_on is None:
            return places
        return [self._paused_on if self._paused_on in places else places[0]]

    def control_among(self, places: list[int]) -> int | None:
        """The holdout's arm, or None if there is no holdout or its arm is not a candidate."""
        return self._control if self._control is not None and self._control in places else None

    def is_held_out(self, subject: str) -> bool:
        return hash_bucket(self._salt, subject) < self.holdout_share

    def probabilities(self, places: list[int], context: Mapping[str, Any] | None) -> list[float]:
        """The candidates' probabilities, for a request that is not in the holdout."""
        if places is self._all and not self._model.reads_context:
            return self._without_context
        if places is self._all and self._with_floor:
            return self._with_floor.weights(context or {})
        return self._from_weights(self._model.weights(context or {}), places)

    def distributions(
        self, places: list[int], contexts: Sequence[Mapping[str, Any] | None]
    ) -> list[list[float]]:
        """`probabilities` for many requests with the same candidates."""
        if not self._model.reads_context:
            return [self.probabilities(places, None)] * len(contexts)
        return [self.probabilities(places, context) for context in contexts]

    def _from_weights(self, weights: list[float], places: list[int]) -> list[float]:
        if places is not self._all or self._paused_on is not None:
            weights = [weights[place] for place in places]
        floor, total = self._floor, sum(weights)
        even, scale = (floor / len(places), (1 - floor) / total) if total else (1 / len(places), 0)
        probabilities = [even + weight * scale for weight in weights]
        return (
            within_caps(probabilities, [self._caps[place] for place in places])
            if self._caps
            else probabilities
        )
