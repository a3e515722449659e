"""Visits the experiments' logs in rotation, since one query may read only one log."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial

from longarm.common.logs import Log
from longarm.history.deletion import repository as garbage
from longarm.history.deletion.repository import Retention
from longarm.runtime.engine import Engine

_PAGE = 200

DeleteStep = Callable[[Mapping[Log, Retention]], Awaitable[set[Log]]]
"""Deletes a chunk from each log, and returns the logs that may have more to delete."""


class LogRotation:
    """Each step visits the next page of logs, so its cost does not grow with the number of logs."""

    def __init__(self, engine: Engine, visit: DeleteStep, *, only_with_retention: bool) -> None:
        self._engine, self._visit = engine, visit
        self._logs = partial(garbage.logs, only_with_retention=only_with_retention, limit=_PAGE)
        self._after, self._unfinished = 0, set[int]()

    async def step(self) -> bool:
        """Visit the next page, and the logs that had more to delete. Returns whether any still
        have.
        """
        read = self._engine.read
        page = await read(partial(self._logs, after=self._after))
        self._after = max(page).experiment_id if len(page) == _PAGE else 0
        if self._unfinished:
            page |= await read(partial(self._logs, among=self._unfinished))
        self._unfinished = {log.experiment_id for log in await self._visit(page)}
        return bool(self._unfinished)
