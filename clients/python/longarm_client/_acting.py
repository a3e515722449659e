"""Asking for an arm, and reporting what happened."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias, cast

from longarm_client._batches import batched
from longarm_client._decision import Decision
from longarm_client._errors import LongarmError, PrivacyError, UnavailableError, invalid, unreadable
from longarm_client._outages import Outages, Request
from longarm_client._steps import Call, Steps, new_id, post
from longarm_client._values import as_context, as_subject, as_text
from longarm_client.types import Arms, Id, Status, TrackStatus

Requests: TypeAlias = Iterable[Mapping[str, Any]]

logger = logging.getLogger("longarm_client")

_NOT_COUNTED: dict[str, TrackStatus] = {
    "decision_not_found": "not_exposed",
    "window_closed": "window_closed",
}


class Acting:
    def __init__(self, outages: Outages) -> None:
        self._outages = outages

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
    ) -> Steps[Decision]:
        request = Request(experiment, new_id() if request_id is None else as_text(request_id))
        call = post(
            "/act",
            **request._asdict(),
            context=as_context(context),
            arms=arms,
            subject=as_subject(subject),
            previous_subject=as_subject(previous_subject),
            deferred=deferred or None,
            distribution=distribution or None,
            count=count,
            backups=backups,
            baseline=baseline,
        )
        fallback, resent = fallback or baseline, request_id is not None
        try:
            answer = yield from self._outages.act(call, request, bool(fallback), resent)
            return Decision._from_answer(answer)
        except UnavailableError as error:
            return fall_back(experiment, fallback, error, count, backups)

    def activate(self, decision: Decision | str) -> Steps[None]:
        decision_id = decision.decision_id if isinstance(decision, Decision) else decision
        if decision_id is not None:
            yield post("/activate", decision_id=decision_id)

    def feedback(
        self,
        decision: Decision | str | None = None,
        *,
        reward: float | None = None,
        loss: float | None = None,
        metrics: Mapping[str, float] | None = None,
        scale: float | None = None,
        feedback_id: Id | None = None,
        adjusts: Id | None = None,
        experiment: str | None = None,
        request_id: Id | None = None,
        subject: Id | None = None,
        in_batch: bool = False,
    ) -> Steps[Status]:
        if isinstance(decision, Decision):
            if decision.is_fallback:
                return "ignored"
            if decision.privacy is not None:
                raise PrivacyError("a private experiment needs a PrivateClient", "private")
            decision = decision.decision_id
        call = post(
            "/feedback",
            decision_id=decision,
            experiment=experiment,
            request_id=as_text(request_id),
            subject=as_subject(subject),
            reward=reward,
            loss=loss,
            metrics=metrics,
            scale=scale,
            feedback_id=new_id() if feedback_id is None else as_text(feedback_id),
            adjusts=as_text(adjusts),
        )
        if decision is None and not in_batch:
            yield from self._outages.withdraw()  # or the server might pick a decision nobody saw
        return (yield from status_of(call))

    def track(
        self, subject: Id | None, experiments: Iterable[str], **event: Any
    ) -> Steps[dict[str, TrackStatus]]:
        if isinstance(experiments, str):
            raise invalid("experiments: give a list of names, and not one name")
        statuses: dict[str, TrackStatus] = dict.fromkeys(experiments, "not_exposed")
        if as_subject(subject) is None:
            return statuses
        event |= {"subject": subject}
        requests = [{"experiment": name, **event} for name in statuses]
        for name, result in zip(statuses, (yield from self.feedback_batch(requests)), strict=True):
            if not isinstance(result, LongarmError):
                statuses[name] = cast(TrackStatus, result)
            elif result.code in _NOT_COUNTED:
                statuses[name] = _NOT_COUNTED[result.code]
            else:
                detail = f"{name}: {result.detail}"
                raise type(result)(detail, result.code, result.status, result.retry_after)
        return statuses

    def act_batch(self, requests: Requests) -> Steps[list[Decision | LongarmError]]:
        return batched("/act/batch", (self.act(**request) for request in requests))

    def feedback_batch(self, requests: Requests) -> Steps[list[Status | LongarmError]]:
        requests = list(requests)
        if any(request.get("decision") is None for request in requests):
            try:
                yield from self._outages.withdraw()
            except UnavailableError as error:
                return [error] * len(requests)
        operations = (self.feedback(**request, in_batch=True) for request in requests)
        return (yield from batched("/feedback/batch", operations))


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
    return Decision._from_fallback([arms] if isinstance(arms, str) else arms, count, backups)


def status_of(call: Call) -> Steps[Status]:
    match (yield call):
        case {"held": True}:
            return "held"
        case {"status": str(status)}:
            return cast(Status, status)
    raise unreadable("a status")
