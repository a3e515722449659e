"""What the writer runs: some items, such as requests, for one experiment."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, TypeVar

from longarm.common.errors import RefusalError
from longarm.runtime.unit_of_work import UnitOfWork, View

CheckResult = TypeVar("CheckResult")
T = TypeVar("T")

Target = str | int
"""An experiment's name, or its id."""


class Task(ABC, Generic[T]):
    """Its items may be run a few at a time, and again after a rollback."""

    target: Target | None
    """The experiment to lock."""
    items: Sequence[Any]
    kind: Hashable = None
    """Tasks of one kind and target would do the same with an item, so their items are joined."""
    item_bytes: float = 1.0
    """About how much each item brings to work through."""

    def weight(self, view: View) -> float:
        """About how many bytes an item works through, with what the experiment adds."""
        return self.item_bytes

    @abstractmethod
    def run(self, work: UnitOfWork, items: Sequence[Any]) -> Sequence[T | RefusalError]:
        """For each item, its result or its refusal. Any error is a fault, and rolls back."""


class CheckedTask(Task[T], Generic[CheckResult, T]):
    """One change in two steps: a check, which may refuse, and then the work, which may not."""

    items = (None,)

    def __init__(
        self,
        target: Target | None,
        check: Callable[[View], CheckResult],
        apply: Callable[[UnitOfWork, CheckResult], T],
    ) -> None:
        self.target, self._check, self._apply = target, check, apply

    def run(self, work: UnitOfWork, items: Sequence[Any]) -> list[T | RefusalError]:
        work.save()  # It may run queries of its own.
        try:
            plan = self._check(work)
        except RefusalError as refusal:
            return [refusal.with_traceback(None)]
        return [self._apply(work, plan)]


def unchecked(target: Target | None, apply: Callable[[UnitOfWork], T]) -> CheckedTask[None, T]:
    """A task that has no reason to refuse."""
    return CheckedTask(target, lambda _: None, lambda work, _: apply(work))
