"""Works out which arms a request may get: its own or the experiment's, less the inactive ones."""

from collections.abc import Mapping, Sequence
from hashlib import blake2b
from typing import NamedTuple, Self

from msgspec import Struct, msgpack

from longarm.common.errors import InvalidRequestError, NoActiveArmError
from longarm.common.values import json_size
from longarm.experiments.arms import OfferedArm
from longarm.experiments.settings import ExperimentSettings
from longarm.experiments.terms import DecisionTerms
from longarm.learners.offers import Arm


class ArmSet(NamedTuple):
    """Arms with their features. Decisions refer to a set by its digest, so it is stored
    only once.
    """

    arms: Sequence[Arm]
    digest: bytes
    size: int
    """The size in bytes, including a probability for each arm."""

    @classmethod
    def of(cls, arms: Sequence[Arm]) -> Self:
        blob = encode_arms(arms)
        return cls(arms, blake2b(blob, digest_size=16).digest(), len(blob) + 9 * len(arms))

    @classmethod
    def stored(cls, digest: bytes, blob: bytes) -> Self:
        arms = decode_arms(blob)
        return cls(arms, digest, len(blob) + 9 * len(arms))


class Candidates(Struct, frozen=True, gc=False):
    """The arms that one decision chose among: a whole set, or those at the indexes in
    `selection`.
    """

    arm_set: ArmSet
    selection: Sequence[int] | None
    arms: Sequence[Arm]

    @classmethod
    def of(cls, arm_set: ArmSet, selection: Sequence[int] | None = None) -> Self:
        arms = arm_set.arms
        return cls(
            arm_set, selection, arms if selection is None else [arms[at] for at in selection]
        )

    def only(self, places: Sequence[int]) -> "Candidates":
        if len(places) == len(self.arms):
            return self
        selection = self.selection
        return self.of(self.arm_set, [selection[at] for at in places] if selection else places)


def encode_arms(arms: Sequence[Arm]) -> bytes:
    return msgpack.encode([a.name if a.features is None else (a.name, a.features) for a in arms])


def decode_arms(blob: bytes) -> Sequence[Arm]:
    return tuple(Arm(arm) if isinstance(arm, str) else Arm(*arm) for arm in msgpack.decode(blob))


class Catalog:
    """An experiment's arms and terms, indexed once for the many requests that use them."""

    def __init__(self, settings: ExperimentSettings) -> None:
        self.active = ArmSet.of(settings.active_arms())
        self.all_active = Candidates.of(self.active)
        self._places = {arm.name: place for place, arm in enumerate(self.active.arms)}
        self._caps = {arm.name: arm.max_share for arm in settings.arms if arm.max_share}
        self.payload_bytes = max((json_size(arm.payload) for arm in settings.arms), default=0)
        """The size of the largest payload."""
        self.names_bytes = json_size(dict.fromkeys(self._places, 1 / 3))
        """The size of a `distribution` over all the active arms."""
        self.size = self.active.size + sum(json_size(arm.payload) for arm in settings.arms)
        self.payloads = {arm.name: arm.payload for arm in settings.arms}
        ranges = {"": settings.feedback.bounds} | {n: m.bounds for n, m in settings.metrics.items()}
        self.bounds = {name: bounds for name, bounds in ranges.items() if bounds}
        """The bounds of each outcome that has any. The objective's name is the empty string."""
        self.terms = DecisionTerms.of(settings)

    def candidates(self, offered: Sequence[OfferedArm] | None) -> Candidates:
        arms = self.active.arms if offered is None else self._active_among(offered)
        if not arms:
            raise InvalidRequestError("arms: required, since this experiment has none of its own")
        if arms is self.active.arms:
            return self.all_active
        places = [self._places[arm.name] for arm in arms if self._is_configured(arm)]
        if len(places) == len(arms):
            return Candidates.of(self.active, places)
        return Candidates.of(ArmSet.of(arms))

    def caps(self, offered: Sequence[OfferedArm] | None) -> Mapping[str, float]:
        """The `max_share` of each arm that has one. A request's own value wins."""
        own = offered and {arm.name: arm.max_share for arm in offered if arm.max_share}
        return self._caps | own if own else self._caps

    def has(self, name: str) -> bool:
        return name in self.payloads

    def _is_configured(self, arm: Arm) -> bool:
        return arm.name in self._places and arm is self.active.arms[self._places[arm.name]]

    def _active_among(self, offered: Sequence[OfferedArm]) -> list[Arm]:
        arms = []
        for arm in offered:
            place = self._places.get(arm.name)
            if place is not None and arm.features is None:
                arms.append(self.active.arms[place])
            elif place is not None or arm.name not in self.payloads:
                arms.append(Arm(arm.name, arm.features))
        if not arms:
            raise NoActiveArmError("arms: every one of them is paused or retired")
        return arms
