"""The operations behind `act`, `feedback` and `track`. A single call is a batch of one."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias, cast

from longarm_client import _tracing as tracing
from longarm_client._batches import Send, send_alone, send_batch, send_bodies
from longarm_client._bodies import act_body, bodies, feedback_body
from longarm_client._decision import Decision, from_answer, from_fallback
from longarm_client._errors import LongarmError, UnavailableError, invalid, unreadable
from longarm_client._outages import Outages
from longarm_client._steps import Steps, T, new_ids, post
from longarm_client._values import as_subject
from longarm_client.types import Id, Status, TrackStatus

Requests: TypeAlias = Iterable[Mapping[str, Any]]

logger = logging.getLogger("longarm_client")

_NOT_COUNTED: dict[str, TrackStatus] = {
    "decision_not_found": "not_exposed",
    "window_closed": "window_closed",
}


class Acting:
    def __init__(self, outages: Outages) -> None:
        self._outages = outages

    def act(self, experiment: str, **arguments: Any) -> Steps[Decision]:
        request = {"experiment": experiment, **arguments}
        return only((yield from self.act_batch([request], send_alone)))

    def activate(self, decision: Decision | str) -> Steps[None]:
        decision_id = decision.decision_id if isinstance(decision, Decision) else decision
        if decision_id is not None:
            yield post("/activate", decision_id=decision_id)

    def feedback(self, decision: Decision | str | None, **arguments: Any) -> Steps[Status]:
        request = {"decision": decision, **arguments}
        return only((yield from self.feedback_batch([request], send_alone)))

    def track(
        self, subject: Id | None, experiments: Iterable[str], **event: Any
    ) -> Steps[dict[str, TrackStatus]]:
        if isinstance(experiments, str):
            raise invalid("experiments: give a list of names, and not one name")
        statuses: dict[str, TrackStatus] = dict.fromkeys(experiments, "not_exposed")
        if as_subject(subject) is None:
            return statuses
        requests = [{"experiment": name, "subject": subject, **event} for name in statuses]
        for name, result in zip(statuses, (yield from self.feedback_batch(requests)), strict=True):
            if not isinstance(result, LongarmError):
                statuses[name] = cast(TrackStatus, result)
            elif result.code in _NOT_COUNTED:
                statuses[name] = _NOT_COUNTED[result.code]
            else:
                detail = f"{name}: {result.detail}"
                raise type(result)(detail, result.code, result.status, result.retry_after)
        return statuses

    def act_batch(
        self, requests: Requests, send: Send = send_batch
    ) -> Steps[list[Decision | LongarmError]]:
        copies = list(map(dict, requests))  # a generator may reuse one mapping
        fallbacks = [one.get("fallback") or one.get("baseline") for one in copies]
        answers = yield from self._outages.act(send, bodies(act_body, copies), fallbacks)
        results = [one if isinstance(one, LongarmError) else from_answer(one) for one in answers]
        is_traced = tracing.is_loaded()
        for at, (request, result) in enumerate(zip(copies, results, strict=True)):
            if isinstance(result, UnavailableError) and fallbacks[at]:
                shape = request.get("count"), request.get("backups")
                decision = fall_back(request["experiment"], fallbacks[at], result, *shape)
                results[at] = tracing.record(request["experiment"], decision, result.code)
            elif is_traced and isinstance(result, Decision):
                tracing.record(request["experiment"], result)
        return results

    def feedback_batch(
        self, requests: Requests, send: Send = send_batch
    ) -> Steps[list[Status | LongarmError]]:
        items = bodies(feedback_body, requests)
        reports = [one for one in items if type(one) is dict]
        for report, id_ in zip(reports, new_ids(len(reports)), strict=True):
            report.setdefault("feedback_id", id_)
        if self._outages.has_unseen and any("decision_id" not in one for one in reports):
            try:
                # Withdraw first, or the outcome could go to a decision that nobody saw.
                yield from self._outages.withdraw()
            except UnavailableError as error:
                items = [error if type(one) is dict else one for one in items]
        answers = yield from send_bodies(send, "/feedback", items)
        return [
            "ignored" if item is None else status_of(answer)
            for item, answer in zip(items, answers, strict=True)
        ]


def only(results: Sequence[T | LongarmError]) -> T:
    """Returns the result of a batch of one, or raises its error."""
    if isinstance(result := results[0], LongarmError):
        raise result
    return result


def fall_back(
    experiment: str,
    arms: str | Sequence[str] | None,
    error: LongarmError,
    count: int | None = None,
    backups: int | None = None,
) -> Decision:
    if not arms:
        raise error
    logger.warning("playing the fallback arm of %r: %s", experiment, error)
    return from_fallback([arms] if isinstance(arms, str) else arms, count, backups)


def status_of(answer: Any) -> Status | LongarmError:
    if type(answer) is dict and type(status := answer.get("status")) is str:
        return "held" if answer.get("held") else status  # type: ignore[return-value]
    return answer if isinstance(answer, LongarmError) else unreadable("a status")
