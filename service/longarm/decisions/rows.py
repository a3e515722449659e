"""A decision as it is stored: a row that changes during its life, and a choice that does not."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import Struct, json, msgpack

from longarm.common.logs import Log
from longarm.database import codec
from longarm.database.transaction import Row
from longarm.decisions.model import (
    ALONE,
    NOTHING,
    Chosen,
    Decision,
    Group,
    Origin,
    OutcomeChange,
    Received,
    Status,
)
from longarm.experiments.candidates import ArmSet, Candidates
from longarm.experiments.terms import MetricTerms
from longarm.learners.base import Choice, Offer

# A batch makes these two for every item, so they are plain tuples.
DECISION_FIELDS = (
    *("experiment_id", "generation", "serial", "made_at", "expires_at", "status", "subject"),
    *("feedback", "settled_at", "settled_order", "position"),
)
CHOICE_FIELDS = "experiment_id", "generation", "serial", "arm_set", "choice"


class RequestRow(NamedTuple):
    experiment_id: int
    generation: int
    request_id: str
    public: bool
    serial: int
    """That of the decision it was answered with."""
    digest: bytes


class ChangeRow(NamedTuple):
    experiment_id: int
    generation: int
    settled_order: int
    serial: int
    change: bytes


class StoredChoice(Struct, array_like=True, omit_defaults=True):
    """Stored by position, so a new field goes at the end and has a default."""

    token: int
    default: float | None
    sums: bool
    holdout: bool
    first: bool
    public: bool
    compared: bool
    policy_version: int | None
    request_id: str | None
    payload: str | None
    """As JSON, whose integers may be of any size."""
    context: Mapping[str, Any] | None
    arm_set: bytes
    selection: Sequence[int] | None
    probabilities: Sequence[float]
    index: int
    pending: int
    metrics: Mapping[str, MetricTerms] = {}
    draw: int | None = None
    agreement: float | None = None
    group: Group | None = None
    swaps: tuple[float, float] = (0.0, 0.0)
    slot: str | None = None
    prefetched: bool = False
    local_id: str | None = None
    private: bool = False


decode_choice = msgpack.Decoder(StoredChoice).decode
_decode_received = msgpack.Decoder(Received).decode
_decode_change = msgpack.Decoder(tuple[dict[str, float], dict[str, float]]).decode
_STATUSES = {status.value: status for status in Status}
_TEXTS = {status: status.value for status in Status}


def decision_row(decision: Decision) -> Row:
    return (
        *decision.log,
        decision.serial,
        decision.made_at,
        decision.expires_at,
        _TEXTS[decision.status],
        decision.origin.subject,
        None if decision.received is NOTHING else codec.encode(decision.received),
        decision.settled_at,
        decision.settled_order or None,
        decision.chosen.position,
    )


def choice_row(decision: Decision) -> Row:
    chosen, origin, choice = decision.chosen, decision.origin, decision.choice
    stored = StoredChoice(
        token=origin.token,
        default=decision.default,
        sums=decision.sums,
        holdout=chosen.holdout,
        first=origin.first,
        public=origin.public,
        compared=chosen.compared,
        policy_version=chosen.policy_version,
        request_id=origin.request_id,
        payload=None if origin.payload is None else json.encode(origin.payload).decode(),
        context=choice.offer.context,
        arm_set=chosen.candidates.arm_set.digest,
        selection=chosen.candidates.selection,
        probabilities=choice.probabilities,
        index=choice.index,
        pending=choice.offer.pending,
        metrics=decision.metrics,
        draw=chosen.draw,
        agreement=chosen.agreement,
        group=None if chosen.group is ALONE else chosen.group,
        swaps=chosen.swaps,
        slot=origin.slot,
        prefetched=origin.prefetched,
        local_id=origin.local_id,
        private=origin.private,
    )
    return *decision.log, decision.serial, stored.arm_set, codec.encode(stored)


def change_row(change: OutcomeChange) -> ChangeRow:
    decision, blob = change.decision, codec.encode((change.before, change.after))
    return ChangeRow(*decision.log, change.settled_order, decision.serial, blob)


def change_from(row: ChangeRow, decision: Decision) -> OutcomeChange:
    return OutcomeChange(decision, row.settled_order, *_decode_change(row.change))


def from_rows(row: Row, stored: StoredChoice, arm_set: ArmSet) -> Decision:
    """`row` has the `DECISION_FIELDS`, and the blob that `stored` was decoded from."""
    id_, generation, serial, made_at, expires_at, status, subject, feedback, *rest = row
    settled_at, settled_order, position, _ = rest
    candidates = Candidates(arm_set, stored.selection)
    offer = Offer(candidates.arms(), stored.context, stored.pending)
    chosen = Chosen(
        candidates,
        Choice(offer, stored.probabilities, stored.index),
        stored.holdout,
        stored.policy_version,
        stored.draw,
        stored.compared,
        stored.agreement,
        stored.group or ALONE,
        position,
        stored.swaps,
    )
    origin = Origin(
        stored.token,
        stored.public,
        stored.request_id,
        subject,
        stored.first,
        stored.payload and json.decode(stored.payload),
        stored.slot,
        stored.prefetched,
        stored.local_id,
        stored.private,
    )
    return Decision(
        Log(id_, generation),
        serial,
        made_at,
        chosen,
        origin,
        _STATUSES[status],
        expires_at,
        stored.default,
        stored.sums,
        stored.metrics,
        NOTHING if feedback is None else _decode_received(feedback),
        settled_at,
        settled_order or 0,
    )
