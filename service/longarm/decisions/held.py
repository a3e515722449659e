"""Holds feedback that arrives before the SDK that made its decision has uploaded it."""

import secrets
from collections.abc import Iterator, Sequence
from hashlib import blake2b

from msgspec import json

from longarm.common.instants import SECOND
from longarm.decisions.model import Decision, HeldFeedback
from longarm.decisions.preparing import Reference
from longarm.decisions.references import happened_at
from longarm.decisions.schemas import ACCEPTED, HELD, Receipt
from longarm.decisions.subjects import first_ids
from longarm.decisions.workspace import Workspace

_HELD_FOR = 86_400 * SECOND
_UPLOADED_WITHIN = 600 * SECOND
_UPLOAD_LATENCY = 2 * SECOND
"""The network delay of an upload, which makes its decisions seem later than they were."""
_FIELDS = "reward", "loss", "noised", "scale", "feedback_id", "adjusts", "metrics", "sample_rate"


def may_precede_upload(space: Workspace, request: Reference) -> bool:
    """Whether this feedback could be for a decision that an SDK has not uploaded yet."""
    experiment = space.experiment
    published_at = experiment.state.local.published_at
    if not published_at or request.get("experiment") not in (None, experiment.name):
        return False
    if request.get("decision_id"):
        return "parsed_id" not in request and request["log"] == experiment.log
    # Feedback about an event of long ago cannot be ahead of the upload of its decision.
    is_fresh = not request.get("at") or space.now - happened_at(space, request) < _UPLOADED_WITHIN
    return bool(request.get("subject")) and is_fresh and space.now < published_at + _HELD_FOR


def hold(space: Workspace, request: Reference, public: bool) -> Receipt:
    """Keep feedback until its decision is uploaded.

    A decision's id proves that the decision was made, so that feedback is accepted. A subject may
    never have had a decision, so feedback by subject is answered as held.
    """
    subject = request.get("subject")
    name = first_ids(space, [subject], False)[0] if subject else str(request["decision_id"])
    values = {field: value for field in _FIELDS if (value := request.get(field)) not in (None, {})}
    report = json.encode(values).decode()
    # Equal feedback without an id is kept apart, since it adds up where outcomes are summed.
    digest = digest_of(report) if request.get("feedback_id") else secrets.token_bytes(16)
    times = happened_at(space, request), space.now + _HELD_FOR
    one = HeldFeedback(digest_of(name), digest, *times, public, bool(subject), report)
    space.rows.unsaved.held[one.awaited, one.digest] = one
    return HELD if subject else ACCEPTED


def release(
    space: Workspace, arrived: Sequence[Decision]
) -> Iterator[tuple[Reference, Decision, bool]]:
    """Yield the held feedback for newly uploaded decisions, in the order in which it happened.

    Each item has the feedback, its decision, and whether it came with a client key. No two of the
    decisions may have the same subject.
    """
    awaited = {digest_of(str(one.choice.local_id)): one for one in arrived}
    by_subject = {digest_of(one.subject): one for one in arrived if one.subject}
    unsaved = space.rows.unsaved
    stored = space.rows.source.held([*awaited, *by_subject])
    found = {(one.awaited, one.digest): one for one in stored} | unsaved.held
    for key, one in sorted(found.items(), key=lambda item: item[1].reported_at):
        decision = (by_subject if one.by_subject else awaited).get(one.awaited)
        if decision is None or key in unsaved.released:
            continue
        waited = one.reported_at - decision.shown_at
        if (
            not one.by_subject
            or -_UPLOAD_LATENCY <= waited < decision.window_ends_at - decision.made_at
        ):
            unsaved.held.pop(key, None)
            unsaved.released.add(key)
            yield json.decode(one.report), decision, one.public


def digest_of(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=16).digest()
