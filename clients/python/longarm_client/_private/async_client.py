# Generated from _private/client.py by `make generate`. Do not edit.

"""The asyncio private client."""

from collections.abc import Mapping
from typing import Any

import httpx

from longarm_client._acting import Requests
from longarm_client._decision import Decision
from longarm_client._errors import LongarmError
from longarm_client._private.reporting import ABSENT
from longarm_client._private.runner import PrivateRunner
from longarm_client._runners import AsyncRunner
from longarm_client.types import Arms, Id, PrivateStatus


class AsyncPrivateClient(PrivateRunner[httpx.AsyncClient], AsyncRunner):
    """A client whose every report is ε-differentially private with respect to its outcome.

    That holds against the server itself. With a declared `context`, it covers the context and the
    arm too, and the subject is never sent. The network address is not protected.
    """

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
        """Call `act` for each mapping of arguments. Errors are returned, not raised."""
        return await self._run(self._operations().act_batch(requests))

    async def feedback_batch(self, requests: Requests) -> list[PrivateStatus | LongarmError]:
        """Call `feedback` for each mapping of arguments. Errors are returned, not raised."""
        return await self._run(self._operations().feedback_batch(requests))
