"""Decisions as they are stored: a row that changes during its life, and a choice that does not."""

from collections.abc import Mapping, Sequence

from msgspec import msgpack

from longarm.database import codec
from longarm.database.transaction import DatabaseRow
from longarm.decisions.model import NOTHING, Decision, LoggedChoice, OutcomeDelta, Received
from longarm.experiments.candidates import Candidates

NEW_FIELDS = "serial", "made_at", "expires_at", "status", "subject", "position"
FIELDS = *NEW_FIELDS, "feedback", "settled_at", "settled_order", "served", "voided"
CHOICE_FIELDS = "serial", "arm_set", "choice"

decode_choice = msgpack.Decoder(LoggedChoice).decode
decode_change = msgpack.Decoder(OutcomeDelta).decode
_decode_received = msgpack.Decoder(Received).decode


def new_rows(decisions: Sequence[Decision]) -> list[DatabaseRow]:
    """The rows of decisions that have not changed since they were made."""
    return [
        (one.serial, one.made_at, one.expires_at, one.status, one.subject, one.position)
        for one in decisions
    ]


def whole_rows(decisions: Sequence[Decision]) -> list[DatabaseRow]:
    return [
        (
            one.serial,
            one.made_at,
            one.expires_at,
            one.status,
            one.subject,
            one.position,
            None if one.received is NOTHING else codec.encode(one.received),
            one.settled_at,
            one.settled_order or None,
            one.served,
            one.voided or None,
        )
        for one in decisions
    ]


def choice_rows(decisions: Sequence[Decision]) -> list[DatabaseRow]:
    return [(one.serial, one.choice.arm_set, codec.encode(one.choice)) for one in decisions]


def from_rows(
    rows: Sequence[DatabaseRow], choices: Sequence[LoggedChoice], sets: Mapping[bytes, Candidates]
) -> list[Decision]:
    """Decode rows that have the `FIELDS` and one more column. `sets` has each arm set by digest."""
    decisions = []
    for row, choice in zip(rows, choices, strict=True):
        serial, made_at, end, status, subject, position, blob, time, order, served, voided, _ = row
        candidates = sets[choice.arm_set]
        if choice.selection is not None:
            candidates = Candidates.of(candidates.arm_set, choice.selection)
        decisions.append(
            Decision(
                serial,
                made_at,
                end,
                status,
                subject,
                position,
                choice,
                candidates,
                candidates.arms[choice.index].name,
                NOTHING if blob is None else _decode_received(blob),
                time,
                order or 0,
                served,
                bool(voided),
            )
        )
    return decisions
