"""Runs an evaluation, on the decisions that had been made when it began."""

import time
from collections import deque

from longarm.database import codec
from longarm.database.transaction import Transaction
from longarm.decisions.model import OBJECTIVE, Decision
from longarm.decisions.storage.reading import StoredLog
from longarm.experiments.jobs import repository as jobs
from longarm.experiments.jobs.model import Evaluate
from longarm.experiments.jobs.repository import Attempt
from longarm.experiments.model import Experiment
from longarm.history.evaluations.model import Scorer
from longarm.history.imports import repository as imports
from longarm.runtime.engine import Engine
from longarm.runtime.tasks import unchecked
from longarm.runtime.unit_of_work import UnitOfWork


class EvaluationWork:
    def __init__(
        self, attempt: Attempt, plan: Evaluate, experiment: Experiment, saved: bytes | None
    ) -> None:
        self._attempt, self._experiment = attempt, experiment
        self._scorer = Scorer(experiment.settings, plan.learners, plan.choices, is_own_log=True)
        self._fetched: deque[Decision] = deque()
        self._next, self._last = 0, experiment.state.last_serial
        self.done, self.total = 0, experiment.traffic.decisions
        if saved:
            self.done, self.total, self._next, self._last, state = codec.decode(saved)
            self._scorer.restore(state)

    def work_until(self, engine: Engine, deadline: float) -> bool:
        while time.monotonic() < deadline:
            if not self._fetched:
                self._fetched = engine.database.run(self._fetch)
            if not self._fetched:
                return True
            self._take(decision := self._fetched.popleft())
            self.done, self._next = self.done + 1, decision.serial + 1
            # Release the interpreter lock, or requests would wait for it many times over.
            time.sleep(0)
        return False

    async def finish(self, engine: Engine) -> bool:
        log, found = self._experiment.log, self._scorer.evaluation()

        def end(work: UnitOfWork) -> None:
            if count := imports.total_rows(work.transaction, log, self._experiment.sources.imports):
                found.left_out["imported"] = count
            ending = {"status": "done", "done": self.done, "total": self.done, "replay": None}
            jobs.change(work.transaction, self._attempt, result=found.model_dump_json(), **ending)

        await engine.write(unchecked(None, end))
        return True

    def dump(self) -> bytes:
        return codec.encode((self.done, self.total, self._next, self._last, self._scorer.dump()))

    def _fetch(self, transaction: Transaction) -> deque[Decision]:
        transaction.begin_reading()
        page = StoredLog(transaction, self._experiment).page_from(self._next)
        return deque(decision for decision in page if decision.serial <= self._last)

    def _take(self, decision: Decision) -> None:
        if self._experiment.sources.is_void(decision.made_at, decision.serial):
            self._scorer.leave_out("voided")
        elif decision.status != "settled":
            self._scorer.leave_out(decision.status)
        else:
            results = decision.results(decision.received.with_stand_ins or decision.received)
            self._scorer.add(decision, results[OBJECTIVE], decision.choice.context or {})
