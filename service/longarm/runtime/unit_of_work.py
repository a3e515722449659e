"""One write transaction: its locked experiments, and the stores that collect its changes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from longarm.common.instants import Instant
from longarm.database.transaction import Transaction, Write, WriteTransaction
from longarm.runtime.clock import clock


@dataclass(slots=True)
class ExperimentCache:
    """What the writer keeps of an experiment between transactions, until another process writes to
    it.
    """

    revision: int
    kept: dict[type["TransactionStore"], Any] = field(default_factory=dict)
    outdated: dict[type["TransactionStore"], Any] = field(default_factory=dict)
    """What was kept before another process wrote. A store may be able to bring its part
    up to date.
    """
    sizes: dict[type, int] = field(default_factory=dict)
    """The stored sizes of the large parts, in bytes."""

    @property
    def size(self) -> int:
        return 10_000 + sum(self.sizes.values())


class TransactionStore(ABC):
    """One feature's rows, in memory for the length of a transaction.

    A store's methods only read. Functions that change a store take the `UnitOfWork`, so that a task
    cannot call them while it may still refuse.
    """

    @abstractmethod
    def take_writes(self) -> list[Write]:
        """The rows that have changed since this was last called."""

    def catch_up(self) -> None:  # noqa: B027 - most stores put nothing off
        """Do any postponed work now, so that its time is charged to the tasks that caused it."""

    def committed(self) -> None:  # noqa: B027 - most stores have nothing to do then
        """Called after the transaction has committed."""


S = TypeVar("S", bound=TransactionStore)
StoreMaker = Callable[["View"], TransactionStore]


class View:
    """What a task sees while it checks its request. Nothing can be stored through it."""

    def __init__(
        self,
        transaction: Transaction,
        memories: dict[int, ExperimentCache],
        stores: Sequence[StoreMaker],
    ) -> None:
        """`memories` has each locked experiment's cache, by id. A store may use the stores before
        it.
        """
        self.transaction = transaction
        self.memories = memories
        self.now = clock()
        self._stores: dict[type[TransactionStore], Any] = {}
        for make in stores:
            store = make(self)
            self._stores[type(store)] = store

    def __getitem__(self, kind: type[S]) -> S:
        store: S = self._stores[kind]
        return store


class UnitOfWork(View):
    """What a task gets once it can no longer refuse. Unlike a `View`, it can write."""

    transaction: WriteTransaction

    def tick(self) -> Instant:
        """The current time, but never the same twice, so that times follow the order of
        the tasks.
        """
        self.now += 1
        return self.now

    def catch_up(self) -> None:
        for store in self._stores.values():
            store.catch_up()

    def save(self) -> None:
        self.catch_up()
        stores = reversed(self._stores.values())
        self.transaction.write(*(write for store in stores for write in store.take_writes()))

    def committed(self) -> None:
        for store in self._stores.values():
            store.committed()
