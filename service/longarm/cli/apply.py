"""`longarm apply`: makes the server's experiments match a file of settings."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError
from ruamel.yaml.error import YAMLError

from longarm.cli.connection import DEFAULT_URL, Url, connect
from longarm.cli.errors import CommandError
from longarm.cli.settings_file import load_yaml
from longarm.cli.terminal import Forget, Yes, confirm, edit_text, say
from longarm.cli.waiting import apply_changes
from longarm.common.errors import InvalidRequestError
from longarm.common.values import ExperimentName, Strict, explain
from longarm.experiments.consistency import check_new
from longarm.experiments.differences import differences
from longarm.experiments.patch import ExperimentPatch, patched
from longarm.experiments.settings import ExperimentSettings
from longarm_client.types import Experiment

_HOW_TO_UNDO = "; say `{}` in the file to undo that"


class _File(Strict):
    experiments: dict[ExperimentName, ExperimentSettings]


@dataclass
class _Update:
    patch: dict[str, Any]
    edits: list[str]
    notes: list[str]


def apply(
    file: Annotated[Path, typer.Argument(help="YAML or JSON: {experiments: {NAME: SETTINGS}}.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the difference.")] = False,
    prune: Annotated[
        bool, typer.Option("--prune", help="Delete the experiments that the file lacks.")
    ] = False,
    yes: Yes = False,
    forget: Forget = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Make the server's experiments match a file. Nothing is changed unless all of it is valid."""
    wanted = _read(file)
    with connect(url) as client:
        found = {one["name"]: one for one in client.list_experiments()}
        plans = {name: _plan(found[name], wanted[name]) for name in wanted if name in found}
        new = [name for name in wanted if name not in found]
        for name in new:
            try:
                check_new(wanted[name])
            except InvalidRequestError as refusal:
                raise CommandError(f"{file}: experiments.{name}.{refusal}") from None
        others = [name for name in found if name not in wanted]
        _show(new, plans, others, prune)
        changed = {name: plan.patch for name, plan in plans.items() if plan.edits}
        gone = others if prune else []
        if dry_run or not (new or changed or gone):
            say("Nothing was changed." if new or changed or gone else "Nothing to change.")
            return
        if gone:
            confirm(f"Delete {', '.join(gone)}, with all that they logged?", yes)
        for name in new:
            client.create_experiment(name, **wanted[name].model_dump(exclude_unset=True))
        for name, patch in changed.items():
            apply_changes(client, name, patch | {"forget": forget})
        for name in gone:
            client.delete_experiment(name)
    say(f"Created {len(new)}, changed {len(changed)} and deleted {len(gone)}.")


def _read(file: Path) -> dict[str, ExperimentSettings]:
    try:
        # The detour through JSON turns a date in a payload into text.
        content = json.loads(json.dumps(load_yaml(file.read_bytes()), default=str))
        return _File.model_validate(content).experiments
    except OSError as error:
        raise CommandError(f"cannot read {file}: {error.strerror}") from None
    except ValidationError as invalid:
        raise CommandError(f"{file}: {explain(invalid.errors())}") from None
    except (YAMLError, TypeError, ValueError, RecursionError) as error:
        cause = str(error).partition("To suppress")[0].replace('"<byte string>"', "it")
        raise CommandError(f"{file} is not valid YAML or JSON in Unicode: {cause}") from None


def _plan(found: Experiment, wanted: ExperimentSettings) -> _Update:
    fields = ExperimentSettings.model_fields
    old = ExperimentSettings.model_validate({k: v for k, v in found.items() if k in fields})
    patch, notes = wanted.model_dump(mode="json"), []
    patch["metrics"] = dict.fromkeys(old.metrics) | patch["metrics"]
    if "paused_on" not in wanted.model_fields_set and old.paused_on is not None:
        patch["paused_on"] = old.paused_on
        notes.append(f"stays paused on {old.paused_on!r}" + _HOW_TO_UNDO.format("paused_on: null"))
    if old.factors.keys() != wanted.factors.keys():
        raise CommandError(f"{found['name']}: its factors are fixed; only their levels can change")
    notes += (_patch_levels if wanted.factors else _patch_arms)(patch, old, wanted)
    if old.seed is None:  # An editor's key is not shown the seed.
        del patch["seed"]
    try:
        edits = differences(old, patched(old, ExperimentPatch.model_validate(patch)))
    except InvalidRequestError as refusal:
        raise CommandError(f"{found['name']}: {refusal}") from None
    # Only the arms that differ are sent, since all of them may not fit into one request.
    same = {json.dumps(arm.model_dump(mode="json")) for arm in old.arms}
    patch["arms"] = [arm for arm in patch["arms"] if json.dumps(arm) not in same]
    lines = [edit_text(str(edit.setting), edit.before, edit.after) for edit in edits]
    return _Update(patch | {"etag": found["etag"]}, lines, notes)


def _patch_arms(
    patch: dict[str, Any], old: ExperimentSettings, wanted: ExperimentSettings
) -> Iterator[str]:
    """Add the arms' statuses and removals to the patch. Yields a note for each arm that stays
    inactive.
    """
    statuses = {arm.name: arm.status for arm in old.arms}
    for arm, change in zip(wanted.arms, patch["arms"], strict=True):
        status = statuses.pop(arm.name, "active")
        if "status" not in arm.model_fields_set and status != "active":
            change["status"] = status
            yield f"the arm {arm.name!r} stays {status}" + _HOW_TO_UNDO.format("status: active")
    if "arms" in wanted.model_fields_set:
        patch["arms"] += [{"name": name, "status": "removed"} for name in statuses]


def _patch_levels(
    patch: dict[str, Any], old: ExperimentSettings, wanted: ExperimentSettings
) -> Iterator[str]:
    """Like `_patch_arms`, for factors. Only the combinations that the file lists are sent."""
    listed = (arm.model_dump(exclude_unset=True) for arm in wanted.arms)
    patch["arms"] = [arm for arm in listed if len(arm) > 1]
    for factor in wanted.factors:
        before, after = old.levels(factor), wanted.levels(factor)
        if gone := [{"name": name, "status": "removed"} for name in before if name not in after]:
            kept = (level.model_dump(exclude_unset=True) for level in after.values())
            patch["factors"][factor] = [*kept, *gone]
        for name, level in after.items():
            is_paused = name in before and before[name].status == "paused"
            if is_paused and "status" not in level.model_fields_set:
                yield f"the level {name!r} stays paused" + _HOW_TO_UNDO.format("status: active")


def _show(new: list[str], plans: dict[str, _Update], others: list[str], prune: bool) -> None:
    for name in new:
        say(f"+ {name}")
    for name, plan in plans.items():
        for line in plan.edits:
            say(f"~ {name}: {line}")
        for note in plan.notes:
            say(f"  {name}: {note}")
    for name in others:
        say(f"- {name}" if prune else f"  {name}: not in the file, and left as it is")
