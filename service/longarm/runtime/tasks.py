"""The tasks that the writer runs. A task has some items, such as requests, for one experiment."""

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
    """Work for the writer. Its items may be run a few at a time, and again after a rollback."""

    target: Target | None
    """The experiment to lock."""
    items: Sequence[Any]
    kind: Hashable = None
    """Tasks with an equal kind and target treat an item alike, so the writer joins their items."""
    item_bytes: float = 1.0
    """The approximate size of each item."""

    def weight(self, view: View) -> float:
        """About how many bytes each item takes to process, including the experiment's arms."""
        return self.item_bytes

    @abstractmethod
    def run(self, work: UnitOfWork, items: Sequence[Any]) -> Sequence[T | RefusalError]:
        """Return each item's result or refusal. An exception is a fault, and causes a rollback."""


class CheckedTask(Task[T], Generic[CheckResult, T]):
    """One change in two steps: a check that may refuse, and then the work, which must not."""

    items = (None,)

    def __init__(
        self,
        target: Target | None,
        check: Callable[[View], CheckResult],
        apply: Callable[[UnitOfWork, CheckResult], T],
    ) -> None:
        self.target, self._check, self._apply = target, check, apply

    def run(self, work: UnitOfWork, items: Sequence[Any]) -> list[T | RefusalError]:
        work.save()  # The steps may run their own queries, which must see earlier changes.
        try:
            plan = self._check(work)
        except RefusalError as refusal:
            return [refusal.with_traceback(None)]
        return [self._apply(work, plan)]


def unchecked(target: Target | None, apply: Callable[[UnitOfWork], T]) -> CheckedTask[None, T]:
    """A task that has no reason to refuse."""
    return CheckedTask(target, lambda _: None, lambda work, _: apply(work))
