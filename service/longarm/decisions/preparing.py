"""The checks of a request that need no experiment. They run before it queues for the writer."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Any

import msgspec

from longarm.common.errors import InvalidRequestError
from longarm.common.values import MIB, json_size
from longarm.decisions import permissions
from longarm.decisions.ids import ParsedId, local_log, parse_id
from longarm.decisions.questions import Slot
from longarm.decisions.schemas import ActRequest, FeedbackRequest
from longarm.keys.model import Caller

_MOST_STORED_BYTES = 4 * MIB
_MOST_ANSWER_BYTES = 16 * MIB
_MOST_SLOT_ACTION_PAIRS = 2_500

_canonical_json = msgspec.json.Encoder(
    order="sorted", enc_hook=lambda arm: arm.model_dump(exclude_defaults=True)
).encode


class ResponseBudget:
    """Limits the total size of the answers to one batch.

    A request that is run again after a rollback is not charged twice.
    """

    NEGLIGIBLE = 2_000

    def __init__(self) -> None:
        self._taken: dict[int, int] = {}

    def take(self, request: object, size: int) -> None:
        if size <= self.NEGLIGIBLE:
            return
        self._taken.pop(id(request), None)
        if size + sum(self._taken.values()) > _MOST_ANSWER_BYTES:
            raise InvalidRequestError(
                "the answer could be over 16 MiB, with these arms' payloads or distributions; ask "
                "for fewer decisions at once"
            )
        self._taken[id(request)] = size


class Act(ActRequest, total=False):
    """An `ActRequest` with the fields that the server adds to it."""

    digest: bytes
    """The same for equal requests, however their JSON was laid out."""
    slots: Sequence[Slot]
    implied_baseline: str
    """A baseline that an adapter inferred from another protocol's call."""
    budget: ResponseBudget


class Reference(FeedbackRequest, total=False):
    """A request that refers to a decision: feedback, or an activation."""

    log: tuple[int, int]
    """The experiment's id and generation, as its `decision_id` gives them."""
    parsed_id: ParsedId
    age: int
    """For how many microseconds it was queued in an SDK."""


def prepare_act(caller: Caller, budget: ResponseBudget | None, request: Any) -> Act:
    """Check an `ActRequest`, and turn it into an `Act` in place."""
    act: Act = request
    if caller.is_public or caller.experiments is not None:
        permissions.check_act(caller, act)
    if "previous_subject" in act and act["previous_subject"] and not act.get("subject"):
        raise InvalidRequestError("subject: required with `previous_subject`")
    if "count" in act or "backups" in act:
        _check_size(act)
    if "request_id" in act:
        body = {key: value for key, value in act.items() if not (value is None or value is False)}
        body.pop("implied_baseline", None)
        act["digest"] = blake2b(_canonical_json(body), digest_size=16).digest()
    if budget:
        act["budget"] = budget
    return act


def prepare_reference(caller: Caller, request: Any) -> Reference:
    """Check a `DecisionReference` or a `FeedbackRequest`, and turn it into a
    `Reference` in place.
    """
    reference: Reference = request
    text = reference.get("decision_id")
    if (text, reference.get("request_id"), reference.get("subject")).count(None) != 2:
        raise InvalidRequestError("give exactly one of `decision_id`, `request_id` and `subject`")
    if text is None and reference.get("experiment") is None:
        raise InvalidRequestError("experiment: required with `request_id` or `subject`")
    if caller.is_public or "experiment" in reference:
        permissions.check_reference(caller, reference)
    if text is not None and "." in text and (log := local_log(text)):
        reference["log"] = log
    elif text is not None:
        reference["parsed_id"] = parsed = parse_id(text)
        reference["log"] = parsed[:2]
    return reference


def decisions_in(request: ActRequest) -> int:
    """The most decisions that a request can lead to."""
    return (request.get("count") or 1) + (request.get("backups") or 0)


def _check_size(act: Act) -> None:
    context, slots = act.get("context"), act.get("slots", ())
    # Slots with features of their own are scored one by one.
    has_features = any(slot.context is not context for slot in slots)
    if has_features and len(slots) * len(act.get("arms") or ()) > _MOST_SLOT_ACTION_PAIRS:
        raise InvalidRequestError(
            "slots: where they have features, slots times actions may be "
            f"{_MOST_SLOT_ACTION_PAIRS:,}"
        )
    if json_size(context) * decisions_in(act) > _MOST_STORED_BYTES:
        raise InvalidRequestError(
            "context: it is stored with each position and backup, in 4 MiB at most"
        )
