"""Adding, pausing and removing the levels of a running experiment's factors."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from pydantic import Tag

from longarm.common.errors import InvalidRequestError
from longarm.common.values import Name, Strict
from longarm.experiments import factors
from longarm.experiments.arms import ConfiguredArm
from longarm.experiments.factors import BY_SHAPE, Factor, Level, LevelValue, Range, level_name


class PatchedLevel(Strict):
    name: LevelValue
    status: Literal["active", "paused", "removed"] = "active"
    """A removed level leaves the settings with its combinations. Their log stays."""


_ListedLevel = Annotated[
    Annotated[LevelValue, Tag("plain")] | Annotated[PatchedLevel, Tag("object")], BY_SHAPE
]
PatchedFactor = Annotated[
    Annotated[list[_ListedLevel], Tag("plain")] | Annotated[Range, Tag("object")], BY_SHAPE
]
PatchedFactors = dict[Name, PatchedFactor]


def patched_factors(old: Mapping[str, Factor], changes: PatchedFactors) -> dict[str, Factor]:
    for name in changes.keys() - old.keys():
        raise InvalidRequestError.at(
            ("factors",),
            f"there is no factor {name!r}, and a new one would change what every arm is; "
            "create another experiment",
        )
    try:
        new = {name: _patched(one, changes.get(name, [])) for name, one in old.items()}
        factors.check(new)
    except ValueError as error:
        raise InvalidRequestError.at(("factors",), str(error)) from None
    return new


def _patched(old: Factor, change: PatchedFactor) -> Factor:
    if isinstance(change, Range):
        factors.check_count([factors.size(change)])
    before = factors.levels(old)
    levels = dict(before)
    for entry in change.values() if isinstance(change, Range) else change:
        one = entry if isinstance(entry, PatchedLevel) else PatchedLevel(name=entry)
        key = level_name(one.name)
        if one.status == "removed":
            levels.pop(key, None)
        elif key not in levels or "status" in one.model_fields_set:
            value = levels[key].name if key in levels else one.name
            levels[key] = Level(name=value, status=one.status)
    if isinstance(change, Range) and levels == factors.levels(change):
        return change
    if levels == before:
        return old
    return [level.name if level.status == "active" else level for level in levels.values()]


def carried_over(
    arms: Sequence[ConfiguredArm], old: Mapping[str, Factor], new: Mapping[str, Factor]
) -> list[ConfiguredArm]:
    """The arms that remain after a change of levels.

    The arms of removed levels are dropped. An arm that was paused only because of its level is set
    to active, and `factors.arms_of` pauses it again if the level is still paused.
    """
    before, after = ({one.name: one.status for one in factors.combinations(f)} for f in (old, new))
    kept = []
    for arm in arms:
        is_level_paused = before.get(arm.name) == "paused"
        if is_level_paused and arm.status == "active" and after.get(arm.name) == "paused":
            raise InvalidRequestError.at(("arms",), f"{arm.name!r} has a paused level; resume that")
        if arm.name in after or arm.name not in before:
            resumes = is_level_paused and arm.status == "paused"
            kept.append(arm.model_copy(update={"status": "active"}) if resumes else arm)
    return kept
