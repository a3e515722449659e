"""Holding a report, giving it up when its decision arrives, and deleting it if none does."""

import secrets
from collections.abc import Iterator, Sequence
from hashlib import blake2b

from msgspec import json

from longarm.common.instants import SECOND, Instant
from longarm.decisions.held import repository
from longarm.decisions.held.repository import Held
from longarm.decisions.model import Decision, local_log
from longarm.decisions.schemas import ACCEPTED, HELD, FeedbackRequest, Receipt
from longarm.decisions.subjects.store import Subjects
from longarm.experiments.model import Experiment
from longarm.runtime.engine import Engine
from longarm.runtime.steady_clock.service import SteadyClock
from longarm.runtime.tasks import unchecked
from longarm.runtime.unit_of_work import UnitOfWork, View

_DAY = 86_400 * SECOND
_TRANSIT = 2 * SECOND
"""An upload's time on the way makes its decisions seem later than they were."""
_CHUNK = 500


def may_overtake(experiment: Experiment, request: FeedbackRequest, now: Instant) -> bool:
    if request.experiment not in (None, experiment.name):
        return False
    if request.decision_id:
        return local_log(request.decision_id) is not None
    return bool(request.subject) and now < experiment.traffic.local.published_at + _DAY


def held(
    view: View, experiment: Experiment, request: FeedbackRequest, public: bool, at: Instant
) -> Held:
    subject = request.subject and view[Subjects].first_id(experiment, request.subject)
    report = request.model_dump_json(
        exclude={"decision_id", "experiment", "subject"}, exclude_defaults=True
    )
    # As on an open decision, equal reports without an id add up where reports are summed.
    digest = _digest(report) if request.feedback_id else secrets.token_bytes(16)
    awaited, until = _digest(subject or str(request.decision_id)), view.now + _DAY
    return Held(*experiment.log, awaited, digest, at, until, public, bool(subject), report)


def hold(work: UnitOfWork, report: Held) -> Receipt:
    """An id shows that its decision was made. A subject may never have had one."""
    repository.save(work.transaction, report)
    return HELD if report.by_subject else ACCEPTED


def release(
    work: UnitOfWork, arrived: Sequence[tuple[Decision, Instant]]
) -> Iterator[tuple[FeedbackRequest, bool]]:
    """The reports for these decisions of one log, in order, each with whether it is public.

    A decision comes with the time when its SDK made it. No two have the same subject.
    """
    awaited = {
        (_digest(name), by_subject): (decision, made_at)
        for decision, made_at in arrived
        for name, by_subject in ((decision.origin.local_id, False), (decision.origin.subject, True))
        if name
    }
    found = repository.awaiting(work.transaction, arrived[0][0].log, (key for key, _ in awaited))
    due = []
    for one in sorted(found, key=lambda one: one.reported_at):
        if match := awaited.get((one.awaited, one.by_subject)):
            decision, made_at = match
            waited, window = one.reported_at - made_at, decision.expires_at - decision.made_at
            if not one.by_subject or -_TRANSIT <= waited < window:
                due.append((one, decision))
    repository.remove(work.transaction, [one for one, _ in due])
    for one, decision in due:
        yield FeedbackRequest(decision_id=str(decision.id), **json.decode(one.report)), one.public


async def sweep_held(engine: Engine, steady: SteadyClock) -> bool:
    """Delete a chunk of the reports whose decisions never came, and say whether there are more."""
    now = await steady.now()
    old = await engine.read(lambda transaction: repository.overdue(transaction, now, _CHUNK))
    if old:
        await engine.write(unchecked(None, lambda work: repository.remove(work.transaction, old)))
    return len(old) == _CHUNK


def _digest(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=16).digest()
