"""The private clients."""

import asyncio
import math
from collections.abc import Mapping
from os import PathLike
from typing import Any

import httpx

from longarm_client._acting import Requests
from longarm_client._decision import Decision
from longarm_client._errors import LongarmError
from longarm_client._private.arm_tables import ArmTables
from longarm_client._private.courier import Courier
from longarm_client._private.declared import Declared, checked
from longarm_client._private.noise import Mechanism, Privacy
from longarm_client._private.on_device import OnDevice
from longarm_client._private.reporting import ABSENT, Reporting
from longarm_client._private.store import Store
from longarm_client._process import PerProcess
from longarm_client._runners import (
    DEFAULT_RETRIES,
    DEFAULT_TIMEOUT,
    AsyncRunner,
    Http,
    Runner,
    SyncRunner,
)
from longarm_client.types import Arms, Id, PrivateStatus


class _Private(Runner[Http]):
    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        epsilon: float,
        low: float,
        high: float,
        mechanism: Mechanism | None = None,
        context: Declared | None = None,
        budget: float | None = None,
        store: str | PathLike[str] | None = None,
        refresh_seconds: float = 60,
        timeout: float = DEFAULT_TIMEOUT,
        retries: int = DEFAULT_RETRIES,
    ) -> None:
        """The experiment must have the very `epsilon`, `low`, `high`, `mechanism` and `context`.

        `context` has each key's possible values. With it, the client draws its own arms, from a
        table that it fetches every `refresh_seconds`. Without it, `mechanism` is "laplace" unless
        it is given.

        `budget` is the total ε that one person may spend. `store` is the file that keeps budgets
        and scheduled reports across restarts. The rest is as for `Client`.
        """
        declared = None if context is None else checked(context)
        mechanism = mechanism or ("subset-selection" if declared else "laplace")
        privacy = Privacy(float(epsilon), float(low), float(high), mechanism, declared)
        if not 0 < refresh_seconds < 1e9:
            raise ValueError("`refresh_seconds` must be a number of seconds above 0")
        if budget is not None and not 0 <= budget < math.inf:
            raise ValueError("`budget` must be a finite number, at least 0")
        if budget is not None and not store:
            raise ValueError("`budget` needs a `store`, or a restart would refill it")
        super().__init__(url, key, timeout=timeout, retries=retries)
        self._store = Store(store, server=str(self._address.copy_with(userinfo=b"")).rstrip("/"))
        parts = privacy, budget, self._store, self._outages
        if declared:
            tables = ArmTables(privacy, self._store, self._blocking_copy(), refresh_seconds)
            self._reporting: Reporting = OnDevice(*parts, tables)
        else:
            self._reporting = Reporting(*parts)
        self._courier = PerProcess(lambda: Courier(self._store, self._blocking_copy()))
        self._operations()

    def _operations(self) -> Reporting:
        if self._store.persists:
            self._courier.get()  # a forked child has lost its parent's thread
        return self._reporting

    def _release(self) -> None:
        if courier := self._courier.made():
            courier.stop()
        self._reporting.close()
        self._store.close()


class PrivateClient(_Private[httpx.Client], SyncRunner):
    """A client whose every report is ε-differentially private with respect to its outcome.

    That holds against the server itself. With a declared `context`, it covers the context and the
    arm too, and the subject is never sent. The network address is not protected.
    """

    def act(
        self,
        experiment: str,
        *,
        context: Mapping[str, Any] | None = None,
        arms: Arms | None = None,
        subject: Id | None = None,
        report_after: float | None = None,
        default: float | None = None,
        fallback: str | None = None,
    ) -> Decision:
        """Get an arm to play, and draw the noise for its one report.

        For an outcome that may never come, give `report_after` and `default`: the report is then
        sent that many seconds from now, whether or not `feedback` has replaced the default.
        `fallback` is played if the service is unavailable or the budget is spent.
        """
        steps = self._operations().act(
            experiment,
            context=context,
            arms=arms,
            subject=subject,
            report_after=report_after,
            default=default,
            fallback=fallback,
        )
        return self._run(steps)

    def recall(self, experiment: str, subject: Id) -> Decision | None:
        """The subject's open scheduled decision, from the store and without a word to the server.

        Use it where the outcome happens: to call `act` there would show that it had.
        """
        return self._run(self._operations().recall(experiment, subject))

    def feedback(
        self, decision: Decision, *, reward: float = ABSENT, loss: float = ABSENT
    ) -> PrivateStatus:
        """Send one report that is ε-differentially private with respect to the outcome.

        Calling again resends the first report. Returns "accepted" or "duplicate"; for a scheduled
        report "scheduled", or "ignored" once its time has come; for a fallback, "ignored".
        """
        return self._run(self._operations().feedback(decision, reward=reward, loss=loss))

    def act_batch(self, requests: Requests) -> list[Decision | LongarmError]:
        """`act` for each mapping of its arguments. An item's error is returned, not raised."""
        return self._run(self._operations().act_batch(requests))

    def feedback_batch(self, requests: Requests) -> list[PrivateStatus | LongarmError]:
        """`feedback` for each mapping of its arguments. An item's error is returned, not raised."""
        return self._run(self._operations().feedback_batch(requests))

    def close(self) -> None:
        self._release()
        super().close()


class AsyncPrivateClient(_Private[httpx.AsyncClient], AsyncRunner):
    """`PrivateClient` for asyncio."""

    async def act(
        self,
        experiment: str,
        *,
        context: Mapping[str, Any] | None = None,
        arms: Arms | None = None,
        subject: Id | None = None,
        report_after: float | None = None,
        default: float | None = None,
        fallback: str | None = None,
    ) -> Decision:
        """Get an arm to play, and draw the noise for its one report.

        For an outcome that may never come, give `report_after` and `default`: the report is then
        sent that many seconds from now, whether or not `feedback` has replaced the default.
        `fallback` is played if the service is unavailable or the budget is spent.
        """
        steps = self._operations().act(
            experiment,
            context=context,
            arms=arms,
            subject=subject,
            report_after=report_after,
            default=default,
            fallback=fallback,
        )
        return await self._run(steps)

    async def recall(self, experiment: str, subject: Id) -> Decision | None:
        """The subject's open scheduled decision, from the store and without a word to the server.

        Use it where the outcome happens: to call `act` there would show that it had.
        """
        return await self._run(self._operations().recall(experiment, subject))

    async def feedback(
        self, decision: Decision, *, reward: float = ABSENT, loss: float = ABSENT
    ) -> PrivateStatus:
        """Send one report that is ε-differentially private with respect to the outcome.

        Calling again resends the first report. Returns "accepted" or "duplicate"; for a scheduled
        report "scheduled", or "ignored" once its time has come; for a fallback, "ignored".
        """
        return await self._run(self._operations().feedback(decision, reward=reward, loss=loss))

    async def act_batch(self, requests: Requests) -> list[Decision | LongarmError]:
        """`act` for each mapping of its arguments. An item's error is returned, not raised."""
        return await self._run(self._operations().act_batch(requests))

    async def feedback_batch(self, requests: Requests) -> list[PrivateStatus | LongarmError]:
        """`feedback` for each mapping of its arguments. An item's error is returned, not raised."""
        return await self._run(self._operations().feedback_batch(requests))

    async def aclose(self) -> None:
        await asyncio.to_thread(self._release)
        await super().aclose()
