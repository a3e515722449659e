"""Runs a rebuild beside the live readers, and then swaps the two in one transaction."""

import time
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from msgspec import structs

from longarm.common.errors import DatabaseUnavailableError, InvalidRequestError
from longarm.database.transaction import Transaction
from longarm.decisions.storage.workspaces import workspace
from longarm.experiments import repository as experiments
from longarm.experiments.changes.model import Edit
from longarm.experiments.differences import differences
from longarm.experiments.jobs import repository as jobs
from longarm.experiments.jobs.model import Rebuild
from longarm.experiments.jobs.repository import Attempt
from longarm.experiments.model import Experiment
from longarm.experiments.settings import ExperimentSettings
from longarm.experiments.store import Experiments, configure
from longarm.history.imports import repository as imports
from longarm.history.rebuilds.replay import Replay
from longarm.history.rebuilds.voiding import Voiding
from longarm.reports.snapshot import readers_of
from longarm.runtime.engine import Engine
from longarm.runtime.tasks import CheckedTask
from longarm.runtime.unit_of_work import UnitOfWork, View

_FEW_ENTRIES = 32
LOSING_SECONDS = 3_600
"""A rebuild fails after this long without getting closer to the live readers."""


class _Swap(NamedTuple):
    experiment: Experiment
    settings: ExperimentSettings
    replay: Replay


class RebuildWork:
    def __init__(
        self,
        transaction: Transaction,
        attempt: Attempt,
        plan: Rebuild,
        live: Experiment,
        saved: bytes | None,
    ) -> None:
        settings, sources = plan.settings(live.settings), plan.sources(live.sources)
        kinds = [
            kind for kind in readers_of(live) if plan.readers is None or kind.name in plan.readers
        ]
        self._attempt, self._plan = attempt, plan
        self._replay = Replay(replace(live, settings=settings, sources=sources), kinds)
        self._voiding = Voiding(live.log, sources) if plan.readers is None else None
        if saved:
            self._replay.resume(saved)
        self._imported = imports.total_rows(transaction, live.log, sources.imports)
        self.total = self._imported + live.state.settled
        self._closest, self._closest_at = self.total - self.done, time.monotonic()

    @property
    def done(self) -> int:
        return self._replay.done

    def work_until(self, engine: Engine, deadline: float) -> bool:
        """Returns True once the new readers have nearly caught up with the live ones."""
        replay, is_near = self._replay, False

        def fetch(transaction: Transaction) -> None:
            transaction.begin_reading()
            replay.fetch(transaction)

        while time.monotonic() < deadline:
            if not replay.fetched:
                if is_near:
                    return True
                engine.database.run(fetch)
                is_near = replay.is_past_imports and len(replay.fetched) < _FEW_ENTRIES
            replay.feed()
        engine.database.run(self._follow_live)
        return False

    async def finish(self, engine: Engine) -> bool:
        attempt, plan = self._attempt, self._plan
        if self._voiding and not await self._voiding.step(engine):
            return False
        steps = _Finish(attempt, plan, self._replay), partial(_swap, attempt, plan)
        return await engine.write(CheckedTask(attempt.log.experiment_id, *steps))

    def dump(self) -> bytes:
        return self._replay.dump()

    def _follow_live(self, transaction: Transaction) -> None:
        log, now = self._attempt.log, time.monotonic()
        for live in experiments.by_ids(transaction, [log.experiment_id]):
            self.total = self._imported + live.state.settled
        if self.total - self.done < self._closest or not self._replay.is_past_imports:
            self._closest, self._closest_at = self.total - self.done, now
        elif now - self._closest_at > LOSING_SECONDS:
            raise InvalidRequestError(
                "for an hour, outcomes have come faster than it could learn them; try it in a "
                "quieter time, or with a faster learner"
            )


@dataclass
class _Finish:
    """Reads the last entries under the experiment's lock. Returns None if one turn was
    not enough.
    """

    attempt: Attempt
    plan: Rebuild
    replay: Replay
    has_run: bool = False

    def __call__(self, view: View) -> _Swap | None:
        # After a rollback this runs again, and `replay` may then hold outcomes that were not
        # committed.
        if self.has_run:
            raise DatabaseUnavailableError("its last transaction was rolled back")
        self.has_run, replay = True, self.replay
        if (experiment := view[Experiments].of_log(self.attempt.log)) is None:
            return None
        settings = self.plan.settings(experiment.settings)
        replay.fetch(view.transaction)
        replay.feed()
        if not replay.fetched:
            replay.fetch(view.transaction)
        return None if replay.fetched else _Swap(experiment, settings, replay)


def _swap(attempt: Attempt, rebuild: Rebuild, work: UnitOfWork, swap: _Swap | None) -> bool:
    """Put the rebuilt readers and the new settings in place. Returns whether the
    attempt is over.
    """
    if swap is None:
        return False
    experiment, settings, replay = swap
    ending = {"status": "done", "done": replay.done, "total": replay.done, "replay": None}
    if not jobs.change(work.transaction, attempt, **ending):
        return True
    # Building a missing reader is not something that a user did, so it is not recorded.
    edits = [Edit(rebuild.summary)] if rebuild.readers is None or rebuild.changes() else []
    edits = differences(experiment.settings, settings) or edits
    if rebuild.readers is None:
        forgotten = experiment.state.settled - replay.settled
        if more := forgotten - experiment.sources.forgotten:
            edits.append(Edit(f"Forgot {more:,} outcomes that retention had deleted from the log"))
        sources = rebuild.sources(experiment.sources)
        experiment.sources = structs.replace(sources, forgotten=forgotten)
    workspace(work, experiment).readers.replace(replay.readers)
    configure(work, experiment, settings, rebuild.by, edits)
    return True
