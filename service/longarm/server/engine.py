"""Puts the features' stores and background work into one engine."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from functools import partial

from longarm.database.connection import Database
from longarm.decisions.settling import settle_due
from longarm.decisions.storage.workspaces import Workspaces
from longarm.experiments.store import Experiments
from longarm.history.deletion.rounds import LogRotation
from longarm.history.deletion.service import apply_retention, sweep_garbage, sweep_held
from longarm.history.jobs.runner import run_next_job
from longarm.reports.snapshot import readers_of
from longarm.runtime.background import Loop, running_in_background
from longarm.runtime.engine import Engine
from longarm.runtime.steady_clock.service import SteadyClock
from longarm.runtime.threads import Threads
from longarm.runtime.unit_of_work import StoreMaker

STORES: list[StoreMaker] = [Experiments, partial(Workspaces, readers_of=readers_of)]


@asynccontextmanager
async def running_engine(database_url: str, queue_limit: int) -> AsyncIterator[Engine]:
    with (
        closing(Engine(Database(database_url), STORES, queue_limit)) as engine,
        closing(Threads("longarm-jobs", 1)) as job_thread,
    ):
        steady = SteadyClock(engine)
        retention = LogRotation(
            engine, partial(apply_retention, engine, steady), only_with_retention=True
        )
        held = LogRotation(engine, partial(sweep_held, engine, steady), only_with_retention=False)
        loops = [
            Loop(partial(settle_due, engine), rest_seconds=0.25),
            Loop(partial(run_next_job, engine, job_thread), rest_seconds=0.25),
            Loop(retention.step, rest_seconds=2),
            Loop(partial(sweep_garbage, engine, steady), rest_seconds=2),
            Loop(held.step, rest_seconds=10),
            Loop(engine.update_gauges, rest_seconds=1),
        ]
        async with running_in_background(loops):
            yield engine
