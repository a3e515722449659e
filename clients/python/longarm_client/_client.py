"""The blocking client. `make generate` derives `_async_client.py` from `_client.py`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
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
from longarm_client._runners import SyncRunner
from longarm_client._steps import Call, in_turns
from longarm_client._tables import assigning
from longarm_client._tables.feedback import send_feedback
from longarm_client._tables.feedback_rows import FeedbackColumns
from longarm_client._tables.table import Frame
from longarm_client._tables.times import TimeReader
from longarm_client._values import as_text
from longarm_client.types import Arms, Id, Job


class Client(SyncRunner):
    """A pool of connections to one Longarm service, which a whole application may share."""

    _passes_trace = True

    @property
    def _acting(self) -> Acting:
        return Acting(self._outages.get())

    def act(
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
            context: What is known of this request.
            arms: The candidates, if they are not the experiment's own.
            subject: Who it is for. They keep their arm.
            previous_subject: The id that they had before a login.
            request_id: The same one gives the same decision.
            deferred: The decision counts only after `activate`.
            distribution: Give every candidate's chance too.
            count: Give a `ranking` of this many arms.
            backups: Give this many arms to try if the first fails.
            baseline: What the application would have chosen itself.
            fallback: What to play if the service is unavailable. Left out, it is the `baseline`.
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
        return self._run(steps)

    def activate(self, decision: Decision | str) -> None:
        """Say that a deferred decision was really shown."""
        self._run(self._acting.activate(decision))

    def feedback(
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
        """Report an outcome. Returns "accepted", "duplicate", "held" or "ignored" (a fallback).

        Args:
            decision: It, or its id. Or else give `experiment`, with `request_id` or `subject`.
            reward: Or `loss`, whichever is the experiment's objective.
            metrics: Values of the experiment's metrics, with or without the objective's.
            scale: The size of this outcome's noise, for a learner that uses it.
            sample_rate: The chance that these values had of being reported, as when a judge reads
                some of the answers. Each counts 1 / this times.
            feedback_id: The same one counts once.
            adjusts: The `feedback_id` of an earlier report, to whose decision this one goes.
            at: When it happened, with a time zone. It goes to the decision of that time.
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
        return self._run(steps)

    def track(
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
        """Report one event to several experiments, in one batch, and give each one's status.

        That is "accepted", "duplicate", "not_exposed" or "window_closed". Any other refusal is
        raised after the rest have counted, so give a `feedback_id` if you may call again.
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
        return self._run(steps)

    def act_batch(self, requests: Requests) -> list[Decision | LongarmError]:
        """`act` for each mapping of its arguments. An item's error is returned, not raised."""
        return self._run(self._acting.act_batch(requests))

    def feedback_batch(self, requests: Requests) -> list[types.Status | LongarmError]:
        """`feedback` for each mapping of its arguments. An item's error is returned, not raised."""
        return self._run(self._acting.feedback_batch(requests))

    def assign(
        self,
        name: str,
        frame: Frame,
        *,
        subject: str,
        context: Sequence[str] = (),
        campaign: str | None = None,
        progress: Callable[[int, int], object] | None = None,
    ) -> Frame:
        """A copy of a pandas, Polars or Arrow table, with each row's decision in new columns.

        Those are `arm`, `decision_id`, `probability`, `holdout` and the payload's keys. A bad row
        is named before anything is sent. It needs the `tables` extra.

        Args:
            subject: The column that says who each row is.
            context: The columns that the learner may choose by.
            campaign: The same one gives a row the same decision, even after its window.
            progress: It gets the number of rows that are done, and of all.
        """
        work = assigning.assign(
            self._blocking_copy, name, frame, subject, context, campaign, progress
        )
        return self._run(in_turns(work))

    def feedback_table(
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
        """Report each row of a pandas, Polars or Arrow table, and count what became of them.

        A row that was sent before counts once. A bad row is named before anything is sent. It
        needs the `tables` extra.

        Args:
            reward: The outcome's column. Or `loss`, whichever is the experiment's objective.
            metrics: For each metric's name, its column.
            subject: The column that says who it was. Or else `decision`, with the decisions' ids.
            at: The column that says when it happened.
            id: The column that tells one event from another, such as an order's number.
            timezone: That of the times that have none, such as "UTC" or "Europe/Berlin".
            time_format: For times that are not in ISO 8601, as `strptime` takes it.
            skip_empty: Leave out the rows that name nobody or have no outcome.
            sample_rate: The chance that each row had of being in the table.
            progress: It gets the number of rows that are done, and of all.
        """
        columns = FeedbackColumns(reward, loss, metrics or {}, subject, decision, at, id)
        times = TimeReader(timezone, time_format)
        work = send_feedback(
            self._blocking_copy, name, frame, columns, times, skip_empty, sample_rate, progress
        )
        return self._run(in_turns(work))

    def create_experiment(
        self, /, name: str, **settings: Unpack[types.Settings]
    ) -> types.Experiment:
        """Create it. Safe to call at every start, so long as the settings are the same."""
        return self._run(managing.write(types.Experiment, "PUT", route(name), settings))

    def get_experiment(self, name: str) -> types.Experiment:
        """Its current settings."""
        return self._run(managing.read(types.Experiment, route(name)))

    def list_experiments(self) -> list[types.Experiment]:
        """All of them, however many pages that takes."""
        return self._run(managing.list_experiments())

    def update_experiment(
        self, /, name: str, **changes: Unpack[types.SettingsPatch]
    ) -> types.ChangedExperiment:
        """Change the settings that are named. A new learner or new segments wait for the `job`."""
        return self._run(
            managing.write(types.ChangedExperiment, "PATCH", route(name), changes, repeatable=True)
        )

    def reset_experiment(self, name: str) -> None:
        """Forget all that it learned, and keep its settings."""
        self._run(managing.call("POST", route(name, "reset")))

    def delete_experiment(self, name: str) -> None:
        """Delete it, with its decisions."""
        self._run(managing.call("DELETE", route(name)))

    def report(
        self,
        name: str,
        *,
        by: str | None = None,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
    ) -> types.Report:
        """Its verdict, counts and means. `by` adds them for each value of one of its `segments`.

        `since` and `until` keep it to the decisions that were made in between.
        """
        return self._run(
            managing.read(types.Report, route(name, "report"), by=by, since=since, until=until)
        )

    def history(self, name: str) -> types.History:
        """Its traffic and outcomes over time, ready to chart."""
        return self._run(managing.read(types.History, route(name, "history")))

    def list_changes(self, name: str) -> list[types.Change]:
        """Its whole record of changes, the newest first."""
        return self._run(managing.list_changes(name))

    @contextmanager
    def export(
        self,
        name: str,
        *,
        format: types.ExportFormat = "jsonl",
        since: datetime | str | None = None,
        until: datetime | str | None = None,
    ) -> Iterator[httpx.Response]:
        """Its log, the oldest decision first, to read piece by piece."""
        params = managing.query(format=format, since=since, until=until)
        with self.stream(route(name, "decisions"), params=params) as response:
            yield response

    def evaluate(
        self,
        name: str,
        *,
        learners: Sequence[types.LearnerSettings] = (),
        choices: Sequence[str] = (),
    ) -> Job:
        """Start to score its arms, these learners, and the rules whose arms are in these keys of
        the context. The finished job has the `evaluation`."""
        body = {"learners": list(learners), "choices": list(choices)}
        return self._run(managing.write(Job, "POST", route(name, "evaluations"), body))

    def rebuild(self, name: str, *, forget: bool = False) -> Job:
        """Start to train its learner anew from the log.

        It is refused if retention has deleted outcomes, unless it may `forget` them. So are a void,
        an import and a change of learner.
        """
        return self._run(managing.write(Job, "POST", route(name, "rebuild"), {"forget": forget}))

    def void(
        self,
        name: str,
        *,
        start: datetime | str | None = None,
        end: datetime | str | None = None,
        decision_ids: Sequence[str] | None = None,
        forget: bool = False,
    ) -> Job:
        """Start to take decisions out of the learner and the report: those made from `start` up to
        `end`, or else the listed ones. The job's `voided` says how many."""
        body = managing.query(start=start, end=end, decision_ids=decision_ids, forget=forget)
        return self._run(managing.write(Job, "POST", route(name, "void"), body))

    def erase(self, name: str, *, subject: Id) -> types.Erased:
        """Take a subject's id, contexts and request ids out of its log."""
        body = {"subject": as_text(subject)}
        return self._run(managing.write(types.Erased, "POST", route(name, "erase"), body))

    def start_import(self, name: str, *, digest: str) -> types.StartedImport:
        """Begin to import a file of history. The same `digest` is never imported twice."""
        return self._run(
            managing.write(types.StartedImport, "POST", route(name, "imports"), {"digest": digest})
        )

    def add_import_rows(self, name: str, import_id: int, rows: Sequence[types.ImportedRow]) -> None:
        """Send up to 10,000 of its rows, in at most 1 MiB."""
        path = route(name, "imports", import_id, "rows")
        self._run(managing.call("POST", path, {"rows": rows}, repeatable=True))

    def finish_import(self, name: str, import_id: int, *, rows: int, forget: bool = False) -> Job:
        """Start to learn from it, if that many rows have arrived."""
        path = route(name, "imports", import_id, "finish")
        return self._run(managing.write(Job, "POST", path, {"rows": rows, "forget": forget}))

    def get_job(self, name: str, job_id: int) -> Job:
        """How far a rebuild, a void, an import, a change of learner or an evaluation has come."""
        return self._run(managing.read(Job, route(name, "jobs", job_id)))

    def wait_for_job(
        self, name: str, job: Job, *, progress: Callable[[int, int], object] | None = None
    ) -> Job:
        """Wait until it is done, and raise if it fails. `progress` gets `done` and `total`."""
        return self._run(managing.wait_for_job(name, job, progress))

    def create_key(
        self,
        role: types.Role,
        *,
        experiments: Sequence[str] | None = None,
        note: str | None = None,
        local: bool = False,
    ) -> types.NewKey:
        """Make a key, for all experiments or only these. Its secret is never shown again.

        With `local`, a client key may read policies and upload.
        """
        body = {"role": role, "experiments": experiments, "note": note, "local": local}
        return self._run(managing.write(types.NewKey, "POST", "/keys", body))

    def list_keys(self) -> list[types.Key]:
        """The keys, without their secrets."""
        return self._run(managing.list_keys())

    def revoke_key(self, key_id: str) -> None:
        """Every replica refuses it within 2 seconds."""
        self._run(managing.call("DELETE", managing.key_path(key_id)))

    def request(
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
        return self._run(managing.call(method, path, json, params, timeout))

    @contextmanager
    def stream(
        self, path: str, *, params: Mapping[str, Any] | None = None, timeout: float | None = None
    ) -> Iterator[httpx.Response]:
        """GET a long answer, to read piece by piece. `timeout` applies to each piece."""
        call = Call("GET", path, params=params, timeout=timeout)
        response = self._send(call, stream=True)
        try:
            with breaks_as_outage():
                yield response
        finally:
            response.close()
