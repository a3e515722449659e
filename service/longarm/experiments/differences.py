"""What differs between two versions of an experiment's settings, for people to read."""

from collections.abc import Iterator

from msgspec import json

from longarm.experiments.arms import ConfiguredArm
from longarm.experiments.changes.model import Edit
from longarm.experiments.factors import combinations
from longarm.experiments.settings import ExperimentSettings


def differences(old: ExperimentSettings, new: ExperimentSettings) -> list[Edit]:
    edits = [edit for factor in new.factors for edit in _of_factor(factor, old, new)]
    # A change to a level is listed once, and not again for each combination that has the level.
    implied = _implied(old, new) if edits else set()
    old_arms = {arm.name: arm for arm in old.arms if arm.name not in implied}
    new_arms = [arm for arm in new.arms if arm.name not in implied]
    kept = {arm.name for arm in new_arms}
    edits += [
        Edit(f"Removed the arm {name!r}", f"arms.{name}", _shown(arm), None)
        for name, arm in old_arms.items()
        if name not in kept
    ]
    edits += [edit for arm in new_arms for edit in _of_arm(old_arms.get(arm.name), arm)]
    if old.paused_on != new.paused_on:
        summary = f"Paused on the arm {new.paused_on!r}" if new.paused_on else "Resumed"
        edits.append(Edit(summary, "paused_on", old.paused_on, new.paused_on))
    before, after = (
        one.model_dump(mode="json", exclude={"arms", "factors", "paused_on"}) for one in (old, new)
    )
    return edits + [
        Edit(setting_change(name, new), name, before[name], value)
        for name, value in after.items()
        if value != before[name]
    ]


def setting_change(name: str, settings: ExperimentSettings) -> str:
    value = settings.model_dump_json(include={name}).partition(":")[2].removesuffix("}")
    return f"Set {name} to {value}"


def _of_factor(factor: str, *versions: ExperimentSettings) -> Iterator[Edit]:
    old, new = ({name: one.status for name, one in at.levels(factor).items()} for at in versions)
    for name in old | new:
        if (before := old.get(name)) != (after := new.get(name)):
            verb = {"active": "Resumed", "paused": "Paused", None: "Removed"}[after]
            summary = f"{verb if before else 'Added'} the level {name!r} of {factor!r}"
            yield Edit(summary, f"factors.{factor}.{name}", before, after)


def _implied(*versions: ExperimentSettings) -> set[str]:
    old, new = ({(arm.name, arm.status) for arm in combinations(at.factors)} for at in versions)
    return {name for name, _ in old ^ new}


def _of_arm(old: ConfiguredArm | None, new: ConfiguredArm) -> Iterator[Edit]:
    name = new.name
    if old is None:
        yield Edit(f"Added the arm {name!r}", f"arms.{name}", None, _shown(new))
    elif old is not new:
        verb = "Resumed" if new.status == "active" else new.status.capitalize()
        summaries = {
            "status": f"{verb} the arm {name!r}",
            "payload": f"Changed the payload of the arm {name!r}",
            "features": f"Changed the features of the arm {name!r}",
            "max_share": f"Set max_share of the arm {name!r} to {new.max_share or 'null'}",
        }
        for field, summary in summaries.items():
            before, after = getattr(old, field), getattr(new, field)
            # As JSON, since to Python `1` and `true` are equal.
            if json.encode(before, order="sorted") != json.encode(after, order="sorted"):
                yield Edit(summary, f"arms.{name}.{field}", before, after)


def _shown(arm: ConfiguredArm) -> object:
    return arm.model_dump(exclude_defaults=True)
