"""Wraps the core's operations as tasks for the writer, one for each experiment in a batch."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

import msgspec

from longarm.common.errors import DecisionNotFoundError, ExperimentNotFoundError, RefusalError
from longarm.decisions import acting, feedback
from longarm.decisions.batches import Results, each, merged
from longarm.decisions.preparing import (
    Act,
    Reference,
    ResponseBudget,
    decisions_in,
    prepare_act,
    prepare_reference,
)
from longarm.decisions.schemas import ActAnswer, Receipt
from longarm.decisions.storage.workspaces import StoredWorkspace, workspace
from longarm.experiments.store import Experiments
from longarm.keys.model import Caller
from longarm.runtime.engine import Engine
from longarm.runtime.tasks import Target, Task
from longarm.runtime.unit_of_work import UnitOfWork, View

T = TypeVar("T")

_encode = msgspec.json.Encoder(enc_hook=vars).encode


class LogTask(Task[T]):
    """A task that runs in one experiment's workspace."""

    target: Target
    decisions = 1.0
    """How many decisions each item concerns, on average."""

    def __init__(self, caller: Caller, target: Target, items: Sequence[Any]) -> None:
        self.caller, self.target, self.items = caller, target, items
        self.kind = type(self), caller.key_id, caller.role

    def weight(self, view: View) -> float:
        # Arms count for feedback too. Timing alone would miss them, since feedback that is held for
        # sorting is cheap until it is learned.
        experiment = view[Experiments].find(self.target)
        arms = experiment.catalog.active.size if experiment else 0
        return self.item_bytes + self.decisions * arms

    def run(self, work: UnitOfWork, items: Sequence[Any]) -> Results[T]:
        if (experiment := work[Experiments].find(self.target)) is None:
            name = self.target
            missing = (
                ExperimentNotFoundError(name) if isinstance(name, str) else DecisionNotFoundError()
            )
            return [missing] * len(items)
        results = self.run_in(space := workspace(work, experiment), items)
        work.now = space.now
        return results

    @abstractmethod
    def run_in(self, space: StoredWorkspace, items: Sequence[Any]) -> Results[T]: ...


class ActTask(LogTask[ActAnswer]):
    def run_in(self, space: StoredWorkspace, items: Sequence[Act]) -> Results[ActAnswer]:
        return acting.act(space, items, self.caller)


class FeedbackTask(LogTask[Receipt]):
    def run_in(self, space: StoredWorkspace, items: Sequence[Reference]) -> Results[Receipt]:
        return feedback.receive(space, items, self.caller)


class ActivateTask(LogTask[Receipt]):
    def run_in(self, space: StoredWorkspace, items: Sequence[Reference]) -> Results[Receipt]:
        return feedback.activate(space, items, self.caller)


def mean_bytes(items: Sequence[Any]) -> float:
    return len(_encode(items)) / (len(items) or 1)


async def act(
    engine: Engine, caller: Caller, requests: Sequence[Any], kind: type[ActTask] = ActTask
) -> Results[ActAnswer]:
    """Run a batch of `/act`. Each item is an `ActRequest`, or has been refused already."""
    valid: list[Any] = [one for one in requests if type(one) is dict]
    sizes = [decisions_in(one) - 1 for one in valid if "count" in one or "backups" in one]
    decisions = 1 + sum(sizes) / (len(valid) or 1)
    item_bytes = decisions * mean_bytes(valid)

    def make_task(target: Target, items: list[Act]) -> ActTask:
        task = kind(caller, target, items)
        task.decisions, task.item_bytes = decisions, item_bytes
        return task

    prepared = each(partial(prepare_act, caller, ResponseBudget()), requests)
    return await run_batch(engine, make_task, prepared)


async def run_references(
    engine: Engine, caller: Caller, requests: Sequence[Any], kind: type[LogTask[Receipt]]
) -> Results[Receipt]:
    """Run a batch of feedback or activations. Each item names a decision, or is a refusal."""
    prepared = each(partial(prepare_reference, caller), requests)
    return await run_batch(engine, partial(kind, caller), prepared)


def only(results: Results[T]) -> T:
    """The result of a batch of one item. A refusal is raised."""
    if isinstance(result := results[0], RefusalError):
        raise result
    return result


async def run_batch(
    engine: Engine, make_task: Callable[[Target, list[Any]], Task[T]], items: Results[Any]
) -> Results[T]:
    split = SplitBatch(make_task, items)
    return split.in_order(await engine.writer.submit(split.tasks) if split.tasks else [])


class SplitBatch(Generic[T]):
    """A batch split into tasks, one for each experiment. Refused items are left out of
    the tasks.
    """

    def __init__(
        self,
        make_task: Callable[[Target, list[Any]], Task[T]],
        items: Results[Any],
        target: str | None = None,
    ) -> None:
        """If `target` is None, each item names its own experiment."""
        accepted = [item for item in items if type(item) is dict]
        targets = [
            target or (one["log"][0] if "log" in one else one["experiment"]) for one in accepted
        ]
        self.size, self._items = len(accepted), items
        self._places: list[int] | None = None
        if len(set(targets)) == 1:
            self.tasks = [make_task(targets[0], accepted)]
        else:
            shares = _shares(targets)
            self.tasks = [make_task(own, [accepted[at] for at in places]) for own, places in shares]
            self._places = [at for _, places in shares for at in places]

    def in_order(self, results: Results[T]) -> Results[T]:
        """Put the tasks' results, and the earlier refusals, back into the order of the batch."""
        if self._places:
            results = [result for _, result in sorted(zip(self._places, results, strict=True))]
        return results if self.size == len(self._items) else merged(self._items, results)


def _shares(targets: Sequence[Target]) -> list[tuple[Target, list[int]]]:
    """Group the items' indexes by experiment.

    An id and a name may stand for the same experiment. To keep that experiment's items in order,
    all groups are closed wherever the targets switch between ids and names.
    """
    shares: list[tuple[Target, list[int]]] = []
    places: dict[Target, list[int]] = {}
    for at, target in enumerate(targets):
        if at and type(target) is not type(targets[at - 1]):
            places = {}
        if target not in places:
            shares.append((target, places.setdefault(target, [])))
        places[target].append(at)
    return shares
