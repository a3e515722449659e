"""Caches each process's latest policies. A policy is made on request, on a separate thread."""

import asyncio
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from hashlib import blake2b
from typing import Any

from pydantic import BaseModel

from longarm.common.errors import OverloadedError
from longarm.common.instants import Instant
from longarm.database.transaction import Transaction
from longarm.decisions.readers.base import Reader
from longarm.decisions.readers.cell_evidence import CellEvidence
from longarm.decisions.readers.learning import Learning
from longarm.decisions.storage.checkpoints import load_readers
from longarm.decisions.storage.reading import StoredLog
from longarm.decisions.strategies import readers_behind
from longarm.experiments import service as experiments
from longarm.experiments.model import Experiment
from longarm.experiments.store import touch
from longarm.keys.model import ADMIN, Caller
from longarm.local_decisions.making import HOUR, check_is_local, examples_wanted, make_policy
from longarm.local_decisions.private.making import make_private_policy
from longarm.runtime.clock import clock
from longarm.runtime.engine import Engine, database_deadline
from longarm.runtime.threads import Threads
from longarm.runtime.unit_of_work import UnitOfWork

_REST_PER_COST = 3
"""The wait between policies, as a multiple of their cost, so they take at most a
quarter of a core.
"""
_FORGOTTEN_SECONDS = 60
_FEW_DECISIONS = 50


@dataclass(slots=True)
class Published:
    body: bytes
    etag: str
    experiment: Experiment
    """The experiment as it was when the policy was made."""
    made_at: float
    cost: float
    """The processor time that making the policy took, in seconds."""


class Publisher:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._thread = Threads("longarm-policies", 1)
        self._latest: dict[str, Published] = {}
        self._making: dict[str, asyncio.Future[Published]] = {}

    async def get(
        self, caller: Caller, name: str, check: Callable[[Experiment], None]
    ) -> Published:
        """The policy, with the current settings, though it may lag behind what has been learned.

        `check` refuses an experiment whose kind of policy the caller cannot use.
        """
        experiment = await experiments.get(self._engine, caller, name)
        check(experiment)
        if clock() - experiment.state.local.published_at > HOUR:
            await self._engine.write(experiments.on_experiment(name, _note_publishing))
        latest = self._latest.get(name)
        has_terms = latest and _terms(latest.experiment) == _terms(experiment)
        if latest and has_terms and (name in self._making or not self._is_due(latest, experiment)):
            return latest
        async with database_deadline():
            was_begun, made = name in self._making, await self._make(name)
            is_old = was_begun and _terms(made.experiment) != _terms(experiment)
            return await self._make(name) if is_old else made

    def close(self) -> None:
        self._thread.close()

    def _is_due(self, latest: Published, experiment: Experiment) -> bool:
        age, then, now = time.monotonic() - latest.made_at, latest.experiment, experiment
        if age < _REST_PER_COST * sum(one.cost for one in self._latest.values()):
            return False
        return age > _FORGOTTEN_SECONDS / 2 or _progress(then) != _progress(now)

    def _make(self, name: str) -> asyncio.Future[Published]:
        """Make a policy. Concurrent callers share the work, which goes on even if they
        all give up.
        """

        def keep(future: asyncio.Future[Published]) -> None:
            del self._making[name]
            since = time.monotonic() - _FORGOTTEN_SECONDS
            self._latest = {key: one for key, one in self._latest.items() if one.made_at > since}
            if not future.exception():
                self._latest[name] = future.result()

        if name not in self._making:
            self._making[name] = self._thread.run(partial(self._publish, name))
            self._making[name].add_done_callback(keep)
        return asyncio.shield(self._making[name])

    def _publish(self, name: str) -> Published:
        started = time.thread_time()
        experiment, make = self._engine.database.run(partial(_read, name))
        body = make(clock()).model_dump_json().encode()
        etag = f'"{blake2b(body, digest_size=12).hexdigest()}"'
        return Published(body, etag, experiment, time.monotonic(), time.thread_time() - started)


def _terms(experiment: Experiment) -> Any:
    return experiment.log, experiment.settings, experiment.sources


def _progress(experiment: Experiment) -> Any:
    return experiment.state.position, experiment.state.draws


def _note_publishing(work: UnitOfWork, experiment: Experiment) -> None:
    local = experiment.state.local
    local.published_at, local.signing_key = work.now, local.signing_key or secrets.token_bytes(16)
    touch(work, experiment)


def _read(name: str, transaction: Transaction) -> tuple[Experiment, Callable[[Instant], BaseModel]]:
    """Load what a policy needs. The slow fitting is returned, to run after the transaction."""
    transaction.begin_reading()
    experiment = experiments.load(transaction, ADMIN, name)
    if not experiment.state.local.signing_key:
        raise OverloadedError("the experiment has just been reset; try again")
    if experiment.settings.has_private_context:
        evidence = load_readers(transaction, experiment, [CellEvidence])[CellEvidence].reader
        return experiment, partial(make_private_policy, experiment, evidence)
    check_is_local(experiment)
    kinds: list[type[Reader]] = [Learning]
    kinds += readers_behind(experiment.settings)
    found = {kind: one.reader for kind, one in load_readers(transaction, experiment, kinds).items()}
    count, log = examples_wanted(experiment), StoredLog(transaction, experiment)
    recent = log.newest(min(count, _FEW_DECISIONS))
    if any(one.choice.context for one in recent):
        recent = log.newest(count)
    return experiment, partial(make_policy, experiment, found.get, recent)
