"""Takes voided decisions out of an experiment's counts. Each is marked, so this happens once."""

import time
from collections.abc import Sequence
from functools import partial

from longarm.common.logs import Log
from longarm.decisions import counting
from longarm.decisions.storage.workspaces import workspace
from longarm.experiments.model import LearningSources
from longarm.experiments.store import Experiments
from longarm.history.rebuilds import repository
from longarm.runtime.engine import Engine
from longarm.runtime.tasks import unchecked
from longarm.runtime.unit_of_work import UnitOfWork

_STEP_SECONDS = 0.5


class Voiding:
    def __init__(self, log: Log, sources: LearningSources) -> None:
        self._log, self._sources = log, sources
        # A serial is never below its decision's time.
        self._next = min([*(span.start for span in sources.voids), *sources.voided], default=None)

    async def step(self, engine: Engine) -> bool:
        """Work for a short while. Returns True once the end of the log is reached."""
        until = time.monotonic() + _STEP_SECONDS
        while self._next is not None and time.monotonic() < until:
            page = await engine.read(
                partial(repository.counted_from, log=self._log, first=self._next)
            )
            serials = [serial for serial, made_at in page if self._sources.is_void(made_at, serial)]
            while serials:
                take = partial(self._take_out, serials)
                last = await engine.write(unchecked(self._log.experiment_id, take))
                serials = [serial for serial in serials if serial > last]
            self._next = page[-1][0] + 1 if page else None
        return self._next is None

    def _take_out(self, serials: Sequence[int], work: UnitOfWork) -> int:
        """Void one page of these decisions, and return the last serial that was dealt with."""
        if (experiment := work[Experiments].of_log(self._log)) is None:
            return serials[-1]
        space = workspace(work, experiment)
        decisions = space.rows.track(space.log.page_of(serials))
        for decision in decisions:
            if not decision.voided:
                counting.uncount(experiment, decision)
                decision.voided, space.rows.unsaved.changed[decision.serial] = True, decision
        return decisions[-1].serial if decisions else serials[-1]
