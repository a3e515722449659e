"""A decision as a row of the `decisions` table, in the order of its columns."""

from collections.abc import Sequence
from functools import lru_cache

from msgspec import Raw, json, msgpack

from longarm.database import codec
from longarm.database.transaction import Row
from longarm.decisions.model import Decision, Log, Status
from longarm.learners.base import Arm, Choice, Offer

CHANGING = ["status", "reported", "scale", "reports", "settled_at", "settled_order"]

_CACHED_ARMS_BYTES = 16_384
_STATUSES = {status.value: status for status in Status}

_decode_choice = msgpack.Decoder(tuple[Raw, list[float], int, int]).decode


def to_row(decision: Decision, is_new: bool) -> Row:
    """Of a stored decision only the changing columns count, so its bulky ones are left empty."""
    context = decision.choice.offer.context if is_new else None
    payload = decision.payload if is_new else None
    return (
        *decision.log,
        decision.made_at,
        decision.status.value,
        decision.reported,
        decision.scale,
        None if decision.reports is None else codec.encode(decision.reports),
        decision.settled_at,
        decision.settled_order,
        decision.token,
        decision.expires_at,
        decision.default,
        decision.sums,
        decision.holdout,
        decision.counts_for_lift,
        decision.public,
        decision.request_id,
        decision.subject,
        None if payload is None else json.encode(payload).decode(),
        None if context is None else codec.encode(context),
        _encode_choice(decision.choice) if is_new else b"",
    )


def from_row(row: Row) -> Decision:
    experiment_id, generation, made_at, status, reported, scale, reports = row[:7]
    settled_at, settled_order, token, expires_at, default, sums, holdout = row[7:14]
    counts_for_lift, public, request_id, subject, payload, context, choice = row[14:]
    arms, probabilities, index, pending = _decode_choice(choice)
    offer = Offer(_decode_arms(bytes(arms)), context and codec.decode(context), pending)
    return Decision(
        Log(experiment_id, generation),
        made_at,
        token,
        Choice(offer, probabilities, index),
        _STATUSES[status],
        expires_at,
        default,
        bool(sums),
        bool(holdout),
        bool(counts_for_lift),
        bool(public),
        request_id,
        subject,
        payload and json.decode(payload),
        reported,
        scale,
        reports and codec.decode(reports),
        settled_at,
        settled_order,
    )


def _encode_choice(choice: Choice) -> bytes:
    offer = choice.offer
    arms = [arm.name if arm.features is None else (arm.name, arm.features) for arm in offer.arms]
    return codec.encode((arms, choice.probabilities, choice.index, offer.pending))


def _decode_arms(blob: bytes) -> Sequence[Arm]:
    # Most decisions of an experiment have the same candidates.
    return _cached_arms(blob) if len(blob) <= _CACHED_ARMS_BYTES else _cached_arms.__wrapped__(blob)


@lru_cache(maxsize=256)
def _cached_arms(blob: bytes) -> Sequence[Arm]:
    return tuple(Arm(arm) if isinstance(arm, str) else Arm(*arm) for arm in codec.decode(blob))
