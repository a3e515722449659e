"""Turns the arguments of `act` and `feedback` into the API's request bodies.

These functions run for every item of a batch, here and in `longarm.Bandit`. They are written out in
full so that an omitted argument costs only one comparison.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, TypeAlias, TypeVar

from longarm_client._decision import Decision
from longarm_client._errors import LongarmError, PrivacyError
from longarm_client._values import as_context, as_text
from longarm_client.types import Arms, Id

Body: TypeAlias = dict[str, Any]
T = TypeVar("T")

PRIVATE_PREFIX = "private-"


def act_body(  # noqa: C901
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
) -> Body:
    """`fallback` is never sent. An empty subject, as from a missing cookie, is left out."""
    body: Body = {"experiment": experiment}
    if context is not None:
        body["context"] = as_context(context)
    if arms is not None:
        body["arms"] = arms
    if subject is not None and subject != "":
        body["subject"] = subject if type(subject) is str else as_text(subject)
    if previous_subject is not None and previous_subject != "":
        body["previous_subject"] = as_text(previous_subject)
    if request_id is not None:
        body["request_id"] = as_text(request_id)
    if deferred:
        body["deferred"] = deferred
    if distribution:
        body["distribution"] = distribution
    if count is not None:
        body["count"] = count
    if backups is not None:
        body["backups"] = backups
    if baseline is not None:
        body["baseline"] = baseline
    return body


def feedback_body(  # noqa: C901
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
) -> Body | None:
    """Returns None for a fallback decision, whose outcome is not sent."""
    is_private = False
    if isinstance(decision, Decision):
        if decision.decision_id is None:
            return None
        is_private, decision = decision.privacy is not None, decision.decision_id
    if is_private or (isinstance(decision, str) and decision.startswith(PRIVATE_PREFIX)):
        raise PrivacyError("a private experiment needs a PrivateClient", "private")
    body: Body = {} if decision is None else {"decision_id": decision}
    if reward is not None:
        body["reward"] = reward
    if loss is not None:
        body["loss"] = loss
    if metrics is not None:
        body["metrics"] = metrics
    if scale is not None:
        body["scale"] = scale
    if sample_rate is not None:
        body["sample_rate"] = sample_rate
    if feedback_id is not None:
        body["feedback_id"] = as_text(feedback_id)
    if adjusts is not None:
        body["adjusts"] = as_text(adjusts)
    if at is not None:
        body["at"] = at.isoformat() if isinstance(at, datetime) else at
    if experiment is not None:
        body["experiment"] = experiment
    if request_id is not None:
        body["request_id"] = as_text(request_id)
    if subject is not None and subject != "":
        body["subject"] = as_text(subject)
    return body


def bodies(make: Callable[..., T], requests: Iterable[Mapping[str, Any]]) -> list[T | LongarmError]:
    """Calls `make` with each mapping of arguments, and returns each body or error."""
    made: list[T | LongarmError] = []
    for request in requests:
        try:
            made.append(make(**request))
        except LongarmError as error:
            made.append(error)
    return made
