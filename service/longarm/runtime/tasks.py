"""A change to one experiment, in two steps: check, which may refuse, and apply, which may not."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from longarm.runtime.unit_of_work import UnitOfWork, View

Plan = TypeVar("Plan")
T = TypeVar("T")

Target = str | int
"""An experiment's name, or its id."""


class Task(ABC, Generic[Plan, T]):
    """It may be run again, after a rollback."""

    target: Target | None
    """The experiment to lock."""
    group: Hashable = None
    """Neighbours that share this are checked one by one, and then applied together."""
    runs_queries: ClassVar[bool] = False
    """It does not keep to the stores, so these must be saved before it runs."""
    seconds = 0.0
    """The processor time that it took, once it has run."""

    def weight(self, view: View) -> int:
        """About how many bytes it reads, works through and writes. Unless it says, very many."""
        return 4_000_000

    def prefetch(self, view: View) -> None:
        """Tell the stores what `check` will ask for."""

    def claims(self, view: View) -> Collection[Hashable]:
        """What it reads and may change. Tasks that share a claim are never applied together."""
        return ()

    @abstractmethod
    def check(self, view: View) -> Plan:
        """What is to be done. A `RefusalError` from here is the task's answer."""

    @abstractmethod
    def apply(self, work: UnitOfWork, plans: Sequence[Plan]) -> list[T]:
        """Carry out its group's plans. Any error from here is a fault, and rolls back."""


@dataclass
class Call(Task[Plan, T]):
    """A task that is just two functions."""

    target: Target | None
    checker: Callable[[View], Plan]
    applier: Callable[[UnitOfWork, Plan], T]

    runs_queries = True

    def check(self, view: View) -> Plan:
        return self.checker(view)

    def apply(self, work: UnitOfWork, plans: Sequence[Plan]) -> list[T]:
        return [self.applier(work, plan) for plan in plans]


def unchecked(target: Target | None, apply: Callable[[UnitOfWork], T]) -> Call[None, T]:
    """A task that has no reason to refuse."""
    return Call(target, lambda _: None, lambda work, _: apply(work))


def groups(view: View, tasks: Sequence[Task[Any, Any]]) -> Iterator[list[Task[Any, Any]]]:
    """The tasks in order, in runs that give the same results together as one by one."""
    group: list[Task[Any, Any]] = []
    claimed: set[Hashable] = set()
    for task in tasks:
        joins = group and task.group is not None and task.group == group[0].group
        if group and not (joins and claimed.isdisjoint(task.claims(view))):
            yield group
            group, claimed = [], set()
        group.append(task)
        claimed.update(task.claims(view))
    if group:
        yield group
