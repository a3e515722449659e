"""Creating, reading, changing, resetting and deleting experiments."""

import re
import secrets
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from typing import TypeVar

from longarm.common.errors import (
    ExperimentExistsError,
    ExperimentNotFoundError,
    ForbiddenError,
    InvalidRequestError,
    PreconditionFailedError,
)
from longarm.common.instants import Instant, from_datetime
from longarm.common.values import MIB, json_size
from longarm.database.transaction import Transaction
from longarm.experiments import forgetting, recent_requests, repository, store
from longarm.experiments.arms import check_vectors, vector_length
from longarm.experiments.changes import repository as changes
from longarm.experiments.changes.model import Author, Edit
from longarm.experiments.consistency import check_new
from longarm.experiments.differences import differences, setting_change
from longarm.experiments.jobs import repository as jobs
from longarm.experiments.jobs.model import REPLAYED, Job, Rebuild
from longarm.experiments.model import Experiment
from longarm.experiments.patch import ExperimentPatch, patched
from longarm.experiments.schemas import ExperimentPage, describe
from longarm.experiments.settings import ExperimentSettings
from longarm.experiments.state import State
from longarm.experiments.store import Experiments
from longarm.keys.model import Caller
from longarm.learners.randomness import seed_from
from longarm.runtime.engine import Engine
from longarm.runtime.tasks import CheckedTask, unchecked
from longarm.runtime.unit_of_work import UnitOfWork, View

T = TypeVar("T")

_PAGE_BYTES = 2 * MIB
_MAX_ARMS_BYTES = 8 * MIB


def on_experiment(
    name: str, apply: Callable[[UnitOfWork, Experiment], T]
) -> CheckedTask[Experiment, T]:
    """A task whose only reason to refuse is that there is no such experiment."""
    return CheckedTask(name, lambda view: view[Experiments].named(name), apply)


def load(transaction: Transaction, caller: Caller, name: str) -> Experiment:
    """A copy of the experiment for reading. Changes to the copy are not stored."""
    caller.check_reach(name)
    if found := repository.by_names(transaction, [name]):
        return found[0]
    raise ExperimentNotFoundError(name)


def load_page(
    transaction: Transaction, caller: Caller, after: str, limit: int
) -> tuple[list[Experiment], str | None]:
    """A page of experiments by name, and where the next one starts."""
    sizes = repository.sizes(transaction, after, limit + 1, caller.experiments)
    names, count = (
        list(sizes),
        min(limit, bisect_left([*accumulate(sizes.values())], _PAGE_BYTES) + 1),
    )
    next_after = names[count - 1] if len(names) > count else None
    return repository.by_names(transaction, names[:count]), next_after


async def get(engine: Engine, caller: Caller, name: str) -> Experiment:
    return await engine.read(partial(load, caller=caller, name=name))


async def list_page(engine: Engine, caller: Caller, after: str, limit: int) -> ExperimentPage:
    page, following = await engine.read(partial(load_page, caller=caller, after=after, limit=limit))
    return ExperimentPage(experiments=[describe(one, caller) for one in page], next=following)


async def names(engine: Engine, caller: Caller, limit: int | None = None) -> Sequence[str]:
    first = partial(repository.sizes, after="", limit=limit, among=caller.experiments)
    return list(await engine.read(first))


async def create(engine: Engine, caller: Caller, name: str, settings: ExperimentSettings) -> bool:
    """Return False if the experiment already exists, and was created with these settings."""
    caller.check_reach(name)
    try:
        check_new(settings)
        _check_retention(caller, None, settings.retention_seconds)
    except (InvalidRequestError, ForbiddenError):
        # An application may repeat at every start the settings that the experiment was created
        # with, even if it took an admin or an earlier release to create it.
        if await engine.read(partial(repository.created_with, name=name)) != settings:
            raise
        return False
    seed = secrets.token_bytes(32) if settings.seed is None else seed_from(settings.seed)
    state = State(vector_length=vector_length(settings.arms, None))

    # A new name has no row to lock, so only the insert can tell whether the name is taken.
    def insert(work: UnitOfWork) -> tuple[bool, ExperimentSettings | None]:
        id_ = repository.add(work.transaction, name, settings, seed, state, work.now)
        if id_ is None:
            return False, repository.created_with(work.transaction, name)
        changes.record(work.transaction, name, work.now, Author.of(caller), [Edit("Created")])
        return True, settings

    is_new, created_with = await engine.write(unchecked(name, insert))
    if created_with != settings:
        raise ExperimentExistsError(
            f"{name!r} was created with other settings; change it with PATCH, or delete it"
        )
    return is_new


async def change(
    engine: Engine, caller: Caller, name: str, patch: ExperimentPatch, if_match: str = "*"
) -> Job | None:
    """Apply a patch. A new learner or new segments need a rebuild, whose job is returned."""
    caller.check_reach(name)
    by = Author.of(caller)
    if patch.model_fields_set.intersection(REPLAYED) and _learns_again(
        (await get(engine, caller, name)).settings, patch
    ):
        await forgetting.check(engine, caller, name, patch.forget)

    def check(view: View) -> tuple[ExperimentSettings, Rebuild | None]:
        experiment = _matching(view, name, if_match, patch.etag or "*")
        _check_identity(experiment, patch)
        old = experiment.settings
        wanted = patched(old, patch, _brought_arms(view, experiment))
        _check_baselines(experiment, patch, view.now)
        check_vectors(wanted.arms, experiment.state.vector_length)
        _check_size(old, wanted)
        _check_retention(caller, old.retention_seconds, wanted.retention_seconds)
        waiting = [job.changes() for job in jobs.unfinished(view.transaction, experiment.log)]
        # A patch back to the current value must still undo a change that waits for its rebuild.
        replayed = {
            key: value
            for key in REPLAYED
            if key in patch.model_fields_set and (value := getattr(patch, key)) is not None
            if any(each.get(key, value) != value for each in (dict(old), *waiting))
        }
        if not replayed:
            return wanted, None
        summary = "; ".join(setting_change(key, wanted) for key in replayed)
        readers = None if "learner" in replayed else list(replayed)
        meanwhile = ExperimentPatch(**{key: getattr(old, key) for key in replayed})
        return patched(wanted, meanwhile), Rebuild(
            **replayed, readers=readers, summary=summary, by=by
        )

    def apply(work: UnitOfWork, plan: tuple[ExperimentSettings, Rebuild | None]) -> Job | None:
        experiment, (settings, rebuild) = work[Experiments].named(name), plan
        store.configure(work, experiment, settings, by, differences(experiment.settings, settings))
        return jobs.add(work.transaction, experiment.log, rebuild, work.now) if rebuild else None

    return await engine.write(CheckedTask(name, check, apply))


def _learns_again(old: ExperimentSettings, patch: ExperimentPatch) -> bool:
    """Whether the learner, or the sums of a segment that stays, would be made anew from the log."""
    keeps_segment = patch.segments != old.segments and {*patch.segments} & {*old.segments}
    return patch.learner not in (None, old.learner) or bool(keeps_segment)


def _brought_arms(view: View, experiment: Experiment) -> list[str] | None:
    """None if the experiment was created without arms, and has had no request yet."""
    if not experiment.state.draws:
        first = repository.created_with(view.transaction, experiment.name)
        if first and not first.arms:
            return None
    return recent_requests.brought_arms(experiment, view.now)


def _check_baselines(experiment: Experiment, patch: ExperimentPatch, now: Instant) -> None:
    is_newly_needed = patch.shadow and not experiment.settings.needs_baseline
    if is_newly_needed and not (
        patch.force or recent_requests.all_have_baselines(experiment.state, now)
    ):
        raise InvalidRequestError.at(
            ("shadow",),
            "recent requests had no `baseline`, and in shadow every such request is refused; send "
            "one with each request first, or set `force`",
            kind="needs_force",
        )


def _check_retention(caller: Caller, old: float | None, new: float | None) -> None:
    if new != old and not caller.is_admin:
        raise ForbiddenError.at(
            ("retention_seconds",), "it deletes data, so only an admin may set it"
        )


def _check_size(old: ExperimentSettings, new: ExperimentSettings) -> None:
    def size(settings: ExperimentSettings) -> int:
        return json_size([(arm.name, arm.payload, arm.features) for arm in settings.arms])

    if (wanted := size(new)) > _MAX_ARMS_BYTES and wanted > size(old):
        raise InvalidRequestError.at(
            ("arms",),
            "with their payloads and features they may take 8 MiB of JSON; remove some, or "
            "round their numbers",
        )


def _check_identity(experiment: Experiment, patch: ExperimentPatch) -> None:
    if patch.name not in (None, experiment.name):
        raise InvalidRequestError.at(("name",), "this never changes; create another experiment")
    if patch.created_at and from_datetime(patch.created_at) != experiment.created_at:
        raise InvalidRequestError.at(("created_at",), "this never changes")


def _matching(view: View, name: str, *conditions: str) -> Experiment:
    """The experiment, if it meets each condition, which is `*` or a list of acceptable ETags."""
    experiment = view[Experiments].named(name)
    for tags in conditions:
        if tags != "*" and experiment.etag() not in re.findall(r"\w+", tags):
            raise PreconditionFailedError("the settings have changed since; read them again")
    return experiment


async def reset(engine: Engine, caller: Caller, name: str, if_match: str = "*") -> None:
    apply = partial(store.reset, by=Author.of(caller))
    await engine.write(CheckedTask(name, lambda view: _matching(view, name, if_match), apply))


async def delete(engine: Engine, caller: Caller, name: str, if_match: str = "*") -> None:
    apply = partial(store.delete, by=Author.of(caller))
    await engine.write(CheckedTask(name, lambda view: _matching(view, name, if_match), apply))
