# Generated from _client.py by `make generate`. Do not edit.

"""The asyncio client, with a method for each route of the API."""

from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from datetime import datetime
from typing import Any, Unpack

import httpx

from longarm_client import _managing as managing
from longarm_client import types
from longarm_client._acting import Acting, Requests
from longarm_client._attempts import breaks_as_outage
from longarm_client._decision import Decision
from longarm_client._errors import LongarmError
from longarm_client._managing import path as route
from longarm_client._runners import AsyncRunner
from longarm_client._steps import Call, in_turns
from longarm_client._tables import assigning
from longarm_client._tables.feedback import send_feedback
from longarm_client._tables.feedback_rows import FeedbackColumns
from longarm_client._tables.table import Frame
from longarm_client._tables.times import TimeReader
from longarm_client._values import as_text
from longarm_client.types import Arms, Id, Job


class AsyncClient(AsyncRunner):
    """A pool of connections to one Longarm service, which a whole application may share."""

    _passes_trace = True

    @property
    def _acting(self) -> Acting:
        return Acting(self._outages.get())

    async def act(
        self,
        experiment: str,
        *,
        context: Mapping[str, Any] | None = None,
        arms: Arms | None = None,
        subject: Id | None = None,
        previous_subject: Id | None = None,
        request_id: Id | None = None,
        deferred: bool = False,
        distribution: bool = False,
        count: int | None = None,
        backups: int | None = None,
        baseline: str | Sequence[str] | None = None,
        fallback: str | Sequence[str] | None = None,
    ) -> Decision:
        """Ask which arm to play.

        Args:
            context: What is known about this request.
            arms: The candidates, if they differ from the experiment's own arms.
            subject: Who the decision is for. A subject keeps their arm.
            previous_subject: The id that the subject had before a login.
            request_id: Your id for this request. Repeating it returns the same decision.
            deferred: The decision counts only after `activate`.
            distribution: Also return every candidate's probability.
            count: Return a `ranking` of this many arms.
            backups: Also return this many arms to try if the first fails.
            baseline: The arm that the application would have chosen itself.
            fallback: The arm to play if the service is unavailable. It defaults to `baseline`.
        """
        steps = self._acting.act(
            experiment,
            context=context,
            arms=arms,
            subject=subject,
            previous_subject=previous_subject,
            request_id=request_id,
            deferred=deferred,
            distribution=distribution,
            count=count,
            backups=backups,
            baseline=baseline,
            fallback=fallback,
        )
        return await self._run(steps)

    async def activate(self, decision: Decision | str) -> None:
        """Tell the server that a deferred decision was really shown."""
        await self._run(self._acting.activate(decision))

    async def feedback(
        self,
        decision: Decision | str | None = None,
        *,
        reward: float | None = None,
        loss: float | None = None,
        metrics: Mapping[str, float] | None = None,
        scale: float | None = None,
        sample_rate: float | None = None,
        feedback_id: Id | None = None,
        adjusts: Id | None = None,
        at: datetime | str | None = None,
        experiment: str | None = None,
        request_id: Id | None = None,
        subject: Id | None = None,
    ) -> types.Status:
        """Report an outcome.

        Returns "accepted", "duplicate", "held", or "ignored" for a fallback decision.

        Args:
            decision: The decision or its id. Or give `experiment` with `request_id` or `subject`.
            reward: The outcome. Give `loss` instead if that is the experiment's objective.
            metrics: Values of the experiment's metrics. They may come without an outcome.
            scale: The size of this outcome's noise, for a learner that uses it.
            sample_rate: The probability with which these values were sampled, as when a judge
                reads only some answers. They are weighted by its inverse.
            feedback_id: Your id for this feedback. Repeats of it count only once.
            adjusts: The `feedback_id` of earlier feedback that this corrects, as a refund does.
            at: When the outcome happened, with a time zone. It goes to the decision of that time.
        """
        steps = self._acting.feedback(
            decision,
            reward=reward,
            loss=loss,
            metrics=metrics,
            scale=scale,
            sample_rate=sample_rate,
            feedback_id=feedback_id,
            adjusts=adjusts,
            at=at,
            experiment=experiment,
            request_id=request_id,
            subject=subject,
        )
        return await self._run(steps)

    async def track(
        self,
        subject: Id | None,
        experiments: Iterable[str],
        *,
        reward: float | None = None,
        loss: float | None = None,
        metrics: Mapping[str, float] | None = None,
        feedback_id: Id | None = None,
        adjusts: Id | None = None,
        at: datetime | str | None = None,
    ) -> dict[str, types.TrackStatus]:
        """Report one event to several experiments in one batch, and return a status for each.

        A status is "accepted", "duplicate", "held", "not_exposed" or "window_closed". Any other
        refusal is raised after the other experiments have counted the event, so give a
        `feedback_id` if you may call again.
        """
        steps = self._acting.track(
            subject,
            experiments,
            reward=reward,
            loss=loss,
            metrics=metrics,
            feedback_id=feedback_id,
            adjusts=adjusts,
            at=at,
        )
        return await self._run(steps)

    async def act_batch(self, requests: Requests) -> list[Decision | LongarmError]:
        """Call `act` for each mapping of arguments. Errors are returned, not raised."""
        return await self._run(self._acting.act_batch(requests))

    async def feedback_batch(self, requests: Requests) -> list[types.Status | LongarmError]:
        """Call `feedback` for each mapping of arguments. Errors are returned, not raised."""
        return await self._run(self._acting.feedback_batch(requests))

    async def assign(
        self,
        name: str,
        frame: Frame,
        *,
        subject: str,
        context: Sequence[str] = (),
        campaign: str | None = None,
        progress: Callable[[int, int], object] | None = None,
    ) -> Frame:
        """Return a copy of a pandas, Polars or Arrow table, with each row's decision added.

        The new columns are `arm`, `decision_id`, `probability`, `holdout` and the payload's keys.
        Every row is checked before anything is sent. This needs the `tables` extra.

        Args:
            subject: The column that holds each row's subject.
            context: The columns that the learner may choose by.
            campaign: A name for this run. Repeating it returns the same decisions, even after
                their window has ended.
            progress: Called with the number of finished rows and the total.
        """
        work = assigning.assign(
            self._blocking_copy, name, frame, subject, context, campaign, progress
        )
        return await self._run(in_turns(work))

    async def feedback_table(
        self,
        name: str,
        frame: object,
        *,
        reward: str | None = None,
        loss: str | None = None,
        metrics: Mapping[str, str] | None = None,
        subject: str | None = None,
        decision: str | None = None,
        at: str | None = None,
        id: str | None = None,
        timezone: str | None = None,
        time_format: str | None = None,
        skip_empty: bool = False,
        sample_rate: float | None = None,
        progress: Callable[[int, int], object] | None = None,
    ) -> types.FeedbackCounts:
        """Report each row of a pandas, Polars or Arrow table, and count the rows by their result.

        A row that was sent before counts only once. Every row is checked before anything is sent.
        This needs the `tables` extra.

        Args:
            reward: The outcome's column. Give `loss` instead if that is the objective.
            metrics: The column of each metric, by the metric's name.
            subject: The column of subjects. Or give `decision`, a column of decision ids.
            at: The column that says when each outcome happened.
            id: The column that tells one event from another, such as an order number.
            timezone: The zone of times that have none, such as "UTC" or "Europe/Berlin".
            time_format: A `strptime` format, for times that are not in ISO 8601.
            skip_empty: Leave out the rows that name nobody or have no outcome.
            sample_rate: The probability with which each row was sampled into the table.
            progress: Called with the number of finished rows and the total.
        """
        columns = FeedbackColumns(reward, loss, metrics or {}, subject, decision, at, id)
        times = TimeReader(timezone, time_format)
        work = send_feedback(
            self._blocking_copy, name, frame, columns, times, skip_empty, sample_rate, progress
        )
        return await self._run(in_turns(work))

    async def create_experiment(
        self, /, name: str, **settings: Unpack[types.Settings]
    ) -> types.Experiment:
        """Create an experiment. Calling this again with the same settings changes nothing."""
        return await self._run(managing.write(types.Experiment, "PUT", route(name), settings))

    async def get_experiment(self, name: str) -> types.Experiment:
        """Return an experiment's current settings."""
        return await self._run(managing.read(types.Experiment, route(name)))

    async def list_experiments(self) -> list[types.Experiment]:
        """Return every experiment. This fetches as many pages as it needs."""
        return await self._run(managing.list_experiments())

    async def update_experiment(
        self, /, name: str, **changes: Unpack[types.SettingsPatch]
    ) -> types.ChangedExperiment:
        """Change the given settings, and keep the others.

        A new learner or new segments take effect when the `job` in the answer is done.
        """
        return await self._run(
            managing.write(types.ChangedExperiment, "PATCH", route(name), changes, repeatable=True)
        )

    async def reset_experiment(self, name: str) -> None:
        """Discard all that an experiment has learned, and keep its settings."""
        await self._run(managing.call("POST", route(name, "reset")))

    async def delete_experiment(self, name: str) -> None:
        """Delete an experiment and its decisions."""
        await self._run(managing.call("DELETE", route(name)))

    async def report(
        self,
        name: str,
        *,
        by: str | None = None,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
    ) -> types.Report:
        """Return an experiment's verdict, counts and means.

        `by` names one of the experiment's `segments`, and adds the figures for each of its values.
        `since` and `until` limit the report to the decisions made between those times.
        """
        return await self._run(
            managing.read(types.Report, route(name, "report"), by=by, since=since, until=until)
        )

    async def history(self, name: str) -> types.History:
        """Return an experiment's traffic and outcomes over time, ready to chart."""
        return await self._run(managing.read(types.History, route(name, "history")))

    async def list_changes(self, name: str) -> list[types.Change]:
        """Return every recorded change to an experiment, the newest first."""
        return await self._run(managing.list_changes(name))

    @asynccontextmanager
    async def export(
        self,
        name: str,
        *,
        format: types.ExportFormat = "jsonl",
        since: datetime | str | None = None,
        until: datetime | str | None = None,
    ) -> AsyncIterator[httpx.Response]:
        """Stream an experiment's log, the oldest decision first."""
        params = managing.query(format=format, since=since, until=until)
        async with self.stream(route(name, "decisions"), params=params) as response:
            yield response

    async def evaluate(
        self,
        name: str,
        *,
        learners: Sequence[types.LearnerSettings] = (),
        choices: Sequence[str] = (),
    ) -> Job:
        """Start a job that estimates from the log what other policies would have earned.

        It scores each arm, each of the `learners`, and each of the `choices`. A choice is a key of
        the context that holds the arm which a rule of yours chose. The finished job has the
        `evaluation`.
        """
        body = {"learners": list(learners), "choices": list(choices)}
        return await self._run(managing.write(Job, "POST", route(name, "evaluations"), body))

    async def rebuild(self, name: str, *, forget: bool = False) -> Job:
        """Start a job that trains the experiment's learner anew from the log.

        If retention has deleted outcomes, the learner would lose them, so the call is refused
        unless `forget` is true. The same goes for a void, an import and a change of learner.
        """
        return await self._run(
            managing.write(Job, "POST", route(name, "rebuild"), {"forget": forget})
        )

    async def void(
        self,
        name: str,
        *,
        start: datetime | str | None = None,
        end: datetime | str | None = None,
        decision_ids: Sequence[str] | None = None,
        forget: bool = False,
    ) -> Job:
        """Start a job that takes decisions out of the learner and the report.

        Give either the period from `start` up to `end`, or `decision_ids`. The finished job's
        `voided` says how many decisions it took.
        """
        body = managing.query(start=start, end=end, decision_ids=decision_ids, forget=forget)
        return await self._run(managing.write(Job, "POST", route(name, "void"), body))

    async def erase(self, name: str, *, subject: Id) -> types.Erased:
        """Remove a subject's id, contexts and request ids from an experiment's log."""
        body = {"subject": as_text(subject)}
        return await self._run(managing.write(types.Erased, "POST", route(name, "erase"), body))

    async def start_import(self, name: str, *, digest: str) -> types.StartedImport:
        """Begin to import a file of history. The same `digest` is never imported twice."""
        return await self._run(
            managing.write(types.StartedImport, "POST", route(name, "imports"), {"digest": digest})
        )

    async def add_import_rows(
        self, name: str, import_id: int, rows: Sequence[types.ImportedRow]
    ) -> None:
        """Send up to 10,000 rows of an import, in at most 1 MiB."""
        path = route(name, "imports", import_id, "rows")
        await self._run(managing.call("POST", path, {"rows": rows}, repeatable=True))

    async def finish_import(
        self, name: str, import_id: int, *, rows: int, forget: bool = False
    ) -> Job:
        """Start a job that learns from an import. It is refused unless all `rows` have arrived."""
        path = route(name, "imports", import_id, "finish")
        return await self._run(managing.write(Job, "POST", path, {"rows": rows, "forget": forget}))

    async def get_job(self, name: str, job_id: int) -> Job:
        """Return the progress of a rebuild, void, import, change of learner or evaluation."""
        return await self._run(managing.read(Job, route(name, "jobs", job_id)))

    async def wait_for_job(
        self, name: str, job: Job, *, progress: Callable[[int, int], object] | None = None
    ) -> Job:
        """Wait until a job is done, and raise an error if it fails.

        `progress` is called with the job's `done` and `total`.
        """
        return await self._run(managing.wait_for_job(name, job, progress))

    async def create_key(
        self,
        role: types.Role,
        *,
        experiments: Sequence[str] | None = None,
        note: str | None = None,
        local: bool = False,
    ) -> types.NewKey:
        """Create a key for all experiments, or only for these. Its secret is never shown again.

        With `local`, a client key may also read policies and upload local decisions.
        """
        body = {"role": role, "experiments": experiments, "note": note, "local": local}
        return await self._run(managing.write(types.NewKey, "POST", "/keys", body))

    async def list_keys(self) -> list[types.Key]:
        """Return all keys, without their secrets."""
        return await self._run(managing.list_keys())

    async def revoke_key(self, key_id: str) -> None:
        """Revoke a key. Every replica refuses it within 2 seconds."""
        await self._run(managing.call("DELETE", managing.key_path(key_id)))

    async def request(
        self,
        method: str,
        path: str,
        *,
        json: Any = None,
        params: Mapping[str, Any] | None = None,
        timeout: float | None = None,
    ) -> Any:
        """Call a route that has no method here, and return its JSON.

        Only GET and PUT are tried again once they may have reached the server.
        """
        return await self._run(managing.call(method, path, json, params, timeout))

    @asynccontextmanager
    async def stream(
        self, path: str, *, params: Mapping[str, Any] | None = None, timeout: float | None = None
    ) -> AsyncIterator[httpx.Response]:
        """Stream the answer to a GET request. `timeout` applies to each piece of it."""
        call = Call("GET", path, params=params, timeout=timeout)
        response = await self._send(call, stream=True)
        try:
            with breaks_as_outage():
                yield response
        finally:
            await response.aclose()
