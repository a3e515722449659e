"""The core's operations as tasks for the writer, each on one experiment's share of a batch."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeVar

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

_encode = msgspec.msgpack.Encoder(
    enc_hook=lambda other: getattr(other, "__dict__", str(other))
).encode


class LogTask(Task[T]):
    target: Target

    def __init__(self, caller: Caller, target: Target, items: Sequence[Any]) -> None:
        self.caller, self.target, self.items = caller, target, items
        self.kind = type(self), caller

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


class Acting(LogTask[ActAnswer]):
    def __init__(self, caller: Caller, target: Target, items: Sequence[Act]) -> None:
        super().__init__(caller, target, items)
        sizes = [decisions_in(one) for one in items if "count" in one or "backups" in one]
        self._decisions = 1 + (sum(sizes) - len(sizes)) / len(items)
        self.item_bytes = self._decisions * mean_bytes(items)

    def weight(self, view: View) -> float:
        experiment = view[Experiments].find(self.target)
        return self.item_bytes + self._decisions * (
            experiment.catalog.active.size if experiment else 0
        )

    def run_in(self, space: StoredWorkspace, items: Sequence[Act]) -> Results[ActAnswer]:
        return acting.act(space, items, self.caller)


class Reporting(LogTask[Receipt]):
    def run_in(self, space: StoredWorkspace, items: Sequence[Reference]) -> Results[Receipt]:
        return feedback.report(space, items, self.caller)


class Activating(LogTask[Receipt]):
    def run_in(self, space: StoredWorkspace, items: Sequence[Reference]) -> Results[Receipt]:
        return feedback.activate(space, items, self.caller)


def mean_bytes(items: Sequence[Any]) -> float:
    return len(_encode(items)) / len(items)


async def act(
    engine: Engine, caller: Caller, requests: Sequence[Any], kind: type[Acting] = Acting
) -> Results[ActAnswer]:
    """Each is an `ActRequest`, or has been refused already."""
    prepared = each(partial(prepare_act, caller, ResponseBudget()), requests)
    return await run_batch(engine, partial(kind, caller), prepared)


async def refer(
    engine: Engine, caller: Caller, requests: Sequence[Any], kind: type[LogTask[Receipt]]
) -> Results[Receipt]:
    """Each names a decision, or has been refused already."""
    prepared = each(partial(prepare_reference, caller), requests)
    return await run_batch(engine, partial(kind, caller), prepared)


def only(results: Results[T]) -> T:
    """The result of a batch of one."""
    if isinstance(result := results[0], RefusalError):
        raise result
    return result


async def run_batch(
    engine: Engine, make_task: Callable[[Target, list[Any]], Task[T]], items: Results[Any]
) -> Results[T]:
    split = tasks_for(make_task, items)
    return split.in_order(iter(await engine.writer.submit(split.tasks) if split.tasks else []))


class Split(NamedTuple, Generic[T]):
    """A batch as tasks, one for each experiment."""

    items: Results[Any]
    tasks: list[Task[T]]
    places: Sequence[int]
    """Of the tasks' items, among those that were not refused."""

    def in_order(self, results: Iterator[T | RefusalError]) -> Results[T]:
        """It takes its tasks' results, and gives those of all its items."""
        own = list(islice(results, len(self.places)))
        if len(self.tasks) > 1:
            own = [result for _, result in sorted(zip(self.places, own, strict=True))]
        return merged(self.items, own)


def tasks_for(
    make_task: Callable[[Target, list[Any]], Task[T]],
    items: Results[Any],
    target: str | None = None,
) -> Split[T]:
    """Unless all are for `target`, each item names its own experiment."""
    accepted = [item for item in items if not isinstance(item, RefusalError)]
    if not accepted:
        return Split(items, [], [])
    shares = _by_target(accepted) if target is None else [(target, range(len(accepted)))]
    if len(shares) == 1:
        return Split(items, [make_task(shares[0][0], accepted)], shares[0][1])
    tasks = [make_task(own, [accepted[at] for at in places]) for own, places in shares]
    return Split(items, tasks, [at for _, places in shares for at in places])


def _by_target(items: Sequence[Any]) -> list[tuple[Target, Sequence[int]]]:
    """An id and a name may stand for the same experiment, so items never pass from one to the
    other: an experiment's items keep their order."""
    targets = [item["log"][0] if "log" in item else item["experiment"] for item in items]
    if len(set(targets)) == 1:
        return [(targets[0], range(len(items)))]
    shares: list[tuple[Target, Sequence[int]]] = []
    places: dict[Target, list[int]] = {}
    for at, target in enumerate(targets):
        if at and type(target) is not type(targets[at - 1]):
            places = {}
        if target not in places:
            shares.append((target, places.setdefault(target, [])))
        places[target].append(at)
    return shares
