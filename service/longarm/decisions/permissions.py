"""What each kind of key may ask for. A `client` key is public, so it is trusted with little."""

from collections.abc import Mapping
from typing import Any

from msgspec import json

from longarm.common.errors import ForbiddenError
from longarm.decisions.schemas import ActRequest, DecisionReference, FeedbackRequest
from longarm.experiments.metrics import Metric
from longarm.experiments.settings import ExperimentSettings, FeedbackSettings
from longarm.keys.model import Caller

_UNGUESSABLE_LENGTH = 22
_UNGUESSABLE_VARIETY = 6
_PUBLIC_CONTEXT_BYTES = 4096
_IDS = "subject", "previous_subject", "request_id"


def check_act(caller: Caller, request: ActRequest) -> None:
    caller.check_reach(request["experiment"])
    if caller.is_public:
        check_public_offer(request)


def check_public_offer(request: Mapping[str, Any]) -> None:
    if request.get("arms") is not None:
        raise ForbiddenError("arms: a client key may not name the candidates")
    if (context := request.get("context")) and len(json.encode(context)) > _PUBLIC_CONTEXT_BYTES:
        raise ForbiddenError("context: with a client key it may be at most 4 KiB of JSON")
    for name in _IDS:
        if (text := request.get(name)) is not None and not _looks_random(text):
            raise ForbiddenError(
                f"{name}: with a client key it must be at least {_UNGUESSABLE_LENGTH} random "
                "characters, so that no visitor can guess another's"
            )


def check_may_take_back(caller: Caller, settings: ExperimentSettings, field: str) -> None:
    """Refuse to let an untrusted caller defer or withdraw where that could bias the results.

    A caller who defers or withdraws has seen the arm, and so can pick which arms get the default
    outcome. That is as harmful as false feedback, so it needs the same bounds, or a `local` key.
    """
    if caller.is_public and not caller.local:
        outcomes: list[FeedbackSettings | Metric] = [settings.feedback, *settings.metrics.values()]
        if any(one.default is not None and not one.bounds for one in outcomes):
            raise ForbiddenError(
                f"{field}: where an outcome has a `default` and no `bounds`, a client key may not "
                "pick which decisions count, unless it was made with `local`"
            )


def check_reference(caller: Caller, reference: DecisionReference) -> None:
    if caller.is_public and reference.get("decision_id") is None:
        raise ForbiddenError("a client key may name a decision only by its `decision_id`")
    if (experiment := reference.get("experiment")) is not None:
        caller.check_reach(experiment)


def check_feedback(caller: Caller, request: FeedbackRequest, settings: ExperimentSettings) -> None:
    if not caller.is_public:
        return
    for name in ("scale", "at", "sample_rate"):
        if request.get(name) is not None:
            raise ForbiddenError(f"{name}: a client key may not set it")
    for name in (metrics := request.get("metrics", {})):
        if name in settings.metrics and not settings.metrics[name].bounds:
            raise ForbiddenError(
                f"metrics.{name}: a client key may report it only where its `bounds` limit the "
                "harm that a false report can do"
            )
    has_objective = not metrics or (request.get("reward"), request.get("loss")) != (None, None)
    if has_objective and not (settings.feedback.bounds or settings.privacy):
        raise ForbiddenError(
            "a client key may give feedback only where `feedback.bounds` or `privacy` limits "
            "the harm that a false report can do"
        )


def _looks_random(text: str) -> bool:
    return len(text) >= _UNGUESSABLE_LENGTH and len(set(text)) >= _UNGUESSABLE_VARIETY
