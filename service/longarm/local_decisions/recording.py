"""Records the decisions that an SDK made, like acts whose arms are already chosen."""

import logging
from collections.abc import Sequence
from functools import partial
from hashlib import blake2b
from itertools import groupby
from typing import Any

from pydantic_core import to_json

from longarm.common.errors import RefusalError, RequestIdReusedError
from longarm.common.instants import MILLISECOND, Instant
from longarm.decisions import counting, held, subjects
from longarm.decisions.batches import Results, each
from longarm.decisions.feedback import FeedbackIntake
from longarm.decisions.model import Decision, SeenRequest
from longarm.decisions.questions import Choices, RequestShape
from longarm.decisions.recording import Origins, record
from longarm.decisions.retries import load_requests, seen_request
from longarm.decisions.schemas import ACCEPTED, DUPLICATE, Receipt
from longarm.decisions.subjects import Visit
from longarm.decisions.workspace import Workspace
from longarm.keys.model import Caller, Role
from longarm.local_decisions.checking import Checker, Claim
from longarm.local_decisions.policy import SignedPolicy
from longarm.local_decisions.schemas import LocalDecision

_EVERY_FIELD: dict[str, Any] = dict.fromkeys(LocalDecision.__annotations__) | {"holdout": False}
"""A digest covers all these fields in this order, so it does not depend on which were sent."""

_log = logging.getLogger(__name__)


def record_local(
    space: Workspace,
    items: Sequence[LocalDecision],
    policy: SignedPolicy,
    public: bool,
    epoch: Instant,
) -> Results[Receipt]:
    """Check and record uploaded decisions. `epoch` is our time when the sender's clock read 0.

    A decision's window starts at its upload, so that an outage cannot make timely feedback late.
    """
    bounded = len(items) > 1
    load_requests(space, [one["decision_id"] for one in items], bounded)
    if named := [subject for one in items if (subject := one.get("subject"))]:
        subjects.load_subjects(space, named, public, bounded)
    checker: Checker | RefusalError
    try:
        checker = Checker(space.experiment, policy, public, space.now)
    except RefusalError as refusal:
        checker = refusal.with_traceback(None)

    results: Results[Receipt] = []
    for run in _independent_runs(space, items, public):
        checked = each(partial(_check, space, checker), run)
        if new := [one for one in checked if isinstance(one, tuple)]:
            _apply_held(space, _record(space, policy, public, epoch, *zip(*new, strict=True)))
        results += [ACCEPTED if isinstance(one, tuple) else one or DUPLICATE for one in checked]
    return results


def _record(
    space: Workspace,
    policy: SignedPolicy,
    public: bool,
    epoch: Instant,
    made: Sequence[LocalDecision],
    digests: Sequence[bytes],
    claims: Sequence[Claim],
) -> list[Decision]:
    count, pending = len(made), space.experiment.traffic.pending
    delays = [min(max(space.now - epoch - one["at"] * MILLISECOND, 0), space.now) for one in made]
    visits = [
        _visit(space, subject, claim, delay, public) if (subject := one.get("subject")) else None
        for one, claim, delay in zip(made, claims, delays, strict=True)
    ]
    choices = Choices.one_each(
        [claim.candidates for claim in claims],
        [one.get("context") or None for one in made],
        [claim.probabilities for claim in claims],
        [claim.index for claim in claims],
        [claim.holdout for claim in claims],
        [claim.compared for claim in claims],
        [policy.paused_on is not None] * count,
        [None] * count,
    )
    ids, waiting = [one["decision_id"] for one in made], range(pending, pending + count)
    decisions = record(space, choices, Origins(public, policy.learned, visits, waiting))
    for decision, id_, delay in zip(decisions, ids, delays, strict=True):
        decision.choice.local_id, decision.choice.upload_delay = id_, delay
    rows = zip(ids, decisions, digests, strict=True)
    space.rows.add_requests(
        [SeenRequest(id_, public, one.serial, digest) for id_, one, digest in rows]
    )
    counting.count_subjects(space.experiment, [one.subject for one in decisions])
    return decisions


def _independent_runs(
    space: Workspace, items: Sequence[LocalDecision], public: bool
) -> list[Sequence[LocalDecision]]:
    """Split the items into runs in which no id and no subject occurs twice."""
    names = subjects.first_ids(space, [one.get("subject") or "" for one in items], public)
    runs, start, ids, named = [], 0, set[str](), set[str]()
    for at, (one, subject) in enumerate(zip(items, names, strict=True)):
        if one["decision_id"] in ids or (subject and subject in named):
            runs.append(items[start:at])
            start, ids, named = at, set(), set()
        ids.add(one["decision_id"])
        named.add(subject)
    return [*runs, items[start:]]


def _check(
    space: Workspace, checker: Checker | RefusalError, made: LocalDecision
) -> tuple[LocalDecision, bytes, Claim] | None:
    """Check one decision. Returns None if it has been recorded before."""
    id_, digest = (
        made["decision_id"],
        blake2b(to_json(_EVERY_FIELD | made), digest_size=16).digest(),
    )
    if seen := seen_request(space, id_, False) or seen_request(space, id_, True):
        if seen.digest not in (digest, b""):
            raise RequestIdReusedError("decision_id: it was first sent with another body")
        return None
    if isinstance(checker, RefusalError):
        raise checker
    return made, digest, checker.check(made)


def _visit(space: Workspace, subject: str, claim: Claim, delay: int, public: bool) -> Visit:
    """An SDK does not know what other SDKs decided, so a subject's later decision is a stand-in."""
    [first_id] = subjects.first_ids(space, [subject], public)
    visit = Visit(first_id, space.rows.subjects[first_id])
    if visit.earlier:
        own = subjects.own_decision(space, visit, claim.offered, RequestShape(), public, delay)
        visit.own = own if own and own.status != "deferred" else None
    return visit


def _apply_held(space: Workspace, arrived: Sequence[Decision]) -> None:
    for public, run in groupby(held.release(space, arrived), key=lambda found: found[2]):
        requests, decisions, _ = zip(*run, strict=True)
        intake = FeedbackIntake(space, Caller(Role.CLIENT if public else Role.SERVER))
        for result in intake.take_all(requests, decisions):
            if isinstance(result, RefusalError):
                _log.warning("A report that came before its decision was refused: %s", result)
