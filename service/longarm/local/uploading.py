"""`/upload`: record the decisions that an SDK made, and the reports on them."""

import logging
from collections.abc import Sequence
from functools import cached_property
from hashlib import blake2b
from typing import Any

from msgspec import Struct

from longarm.common.errors import RefusalError, RequestIdReusedError
from longarm.common.instants import Instant
from longarm.decisions import permissions, store
from longarm.decisions.batches import run_each, with_failures
from longarm.decisions.feedback import Feedback
from longarm.decisions.held.service import release
from longarm.decisions.model import Chosen, Decision, Origin
from longarm.decisions.recording import record
from longarm.decisions.rows import RequestRow
from longarm.decisions.schemas import ACCEPTED, DUPLICATE, Receipt
from longarm.decisions.store import Decisions
from longarm.decisions.subjects.keeping import identify
from longarm.decisions.subjects.store import Subjects, want_subject
from longarm.decisions.weights import of_decision
from longarm.experiments.candidates import ArmSet
from longarm.experiments.model import Experiment
from longarm.experiments.store import Experiments
from longarm.keys.model import Caller, Role
from longarm.local.checking import arms_of, as_chosen
from longarm.local.policy import Policy
from longarm.local.schemas import LocalDecision, LocalReport, Upload, UploadResults
from longarm.runtime.clock import clock
from longarm.runtime.engine import Engine
from longarm.runtime.tasks import Task
from longarm.runtime.unit_of_work import UnitOfWork, View
from longarm_client._local.policy import Policy as Evaluator

_log = logging.getLogger(__name__)


async def receive(engine: Engine, caller: Caller, upload: Upload) -> UploadResults:
    caller.check_reach(upload.experiment)
    shared = _Shared(upload, clock())

    def make_task(caller: Caller, item: LocalDecision | LocalReport) -> Task[Any, Receipt]:
        if isinstance(item, LocalDecision):
            return Record(caller, shared, item)
        return Feedback(caller, item, shared.age(item.at))

    # A report by subject must not find a decision that came after it. It is held for one before.
    early = [at for at, one in enumerate(upload.reports) if getattr(one, "subject", None)]
    late = sorted({*range(len(upload.reports))} - {*early})
    items = [upload.reports[at] for at in early] + upload.decisions
    results = await run_each(engine, caller, make_task, items + [upload.reports[at] for at in late])
    reports = dict(zip(early + late, results[: len(early)] + results[len(items) :], strict=True))
    return UploadResults(
        decisions=with_failures(results[len(early) : len(items)]),
        reports=with_failures([reports[at] for at in sorted(reports)]),
    )


class _Shared:
    """What the decisions of one upload have in common."""

    def __init__(self, upload: Upload, arrived_at: Instant) -> None:
        self.experiment, self.arrived_at, self._upload = upload.experiment, arrived_at, upload
        self._checked: tuple[View, ArmSet | RefusalError] | None = None

    @property
    def policy(self) -> Policy:
        assert self._upload.policy
        return self._upload.policy

    @cached_property
    def evaluator(self) -> Evaluator:
        """Only for a policy whose signature has been checked."""
        return Evaluator(self.policy.model_dump())

    def age(self, at: int) -> int:
        return max(self._upload.sent_at - at, 0) * 1_000

    def arms(self, view: View, experiment: Experiment, public: bool) -> ArmSet:
        """The policy is checked once a transaction."""
        if not self._checked or self._checked[0] is not view:
            try:
                self._checked = view, arms_of(experiment, self.policy, public, view.now)
            except RefusalError as refusal:
                self._checked = view, refusal
        if isinstance(found := self._checked[1], RefusalError):
            raise found
        return found


class _New(Struct, frozen=True):
    task: "Record"
    chosen: Chosen
    origin: Origin


class Record(Task[_New | None, Receipt]):
    target: str

    def __init__(self, caller: Caller, shared: _Shared, claim: LocalDecision) -> None:
        if caller.is_public:
            permissions.check_public_offer(claim.context, claim.arms, subject=claim.subject)
        self.target, self.group = shared.experiment, (Record, shared.experiment)
        self._shared, self._claim, self._public = shared, claim, caller.is_public
        self.made_at = shared.arrived_at - shared.age(claim.at)
        text = claim.model_dump_json().encode()
        self.digest, self._size = blake2b(text, digest_size=16).digest(), len(text)

    def weight(self, view: View) -> int:
        return self._size + of_decision(view[Experiments].find(self.target))

    def prefetch(self, view: View) -> None:
        if experiment := view[Experiments].find(self.target):
            view[Decisions].want_request(experiment.log, self._claim.decision_id)
            if self._claim.subject:
                want_subject(view, experiment, self._claim.subject)

    def claims(self, view: View) -> list[str]:
        claims, subject = [self._claim.decision_id], self._claim.subject
        if subject and (experiment := view[Experiments].find(self.target)):
            claims.append(view[Subjects].first_id(experiment, subject))
        return claims

    def check(self, view: View) -> _New | None:
        experiment, decisions = view[Experiments].named(self.target), view[Decisions]
        log, claim, policy = experiment.log, self._claim, self._shared.policy
        for public in (False, True):
            if seen := decisions.seen_request(log, claim.decision_id, public):
                if seen.digest != self.digest:
                    raise RequestIdReusedError("decision_id: it was first sent with another body")
                return None
        arm_set = self._shared.arms(view, experiment, self._public)
        chosen = as_chosen(
            policy, self._shared.evaluator, arm_set, claim, experiment.traffic.pending
        )
        who = identify(view, experiment, [claim.subject], self._public) if claim.subject else None
        subject, first = (
            who.subject if who else None,
            chosen.compared and (not who or who.is_new_to_lift),
        )
        origin = Origin(
            view.token(), self._public, None, subject, first, local_id=claim.decision_id
        )
        return _New(self, chosen, origin)

    def apply(self, work: UnitOfWork, plans: Sequence[_New | None]) -> list[Receipt]:
        experiment = work[Experiments].named(self.target)
        if made := [(_record(work, experiment, new), new.task.made_at) for new in plans if new]:
            store.add(work, experiment, [decision for decision, _ in made])
            _apply_held(work, made)
        return [ACCEPTED if plan else DUPLICATE for plan in plans]


def _record(work: UnitOfWork, experiment: Experiment, new: _New) -> Decision:
    """Its window starts now, so that an outage cannot close it on reports that were in time."""
    task, chosen, origin = new.task, new.chosen, new.origin
    chosen.draw = experiment.traffic.draws
    experiment.traffic.draws += 1
    decision = record(experiment, chosen, origin, work.tick(), deferred=False)
    row = RequestRow(*decision.log, str(decision.id), origin.public, decision.serial, task.digest)
    store.add_request(work, row)
    return decision


def _apply_held(work: UnitOfWork, made: Sequence[tuple[Decision, Instant]]) -> None:
    for request, public in release(work, made):
        task = Feedback(Caller(Role.CLIENT if public else Role.SERVER), request)
        try:
            plan = task.check(work)
        except RefusalError as refusal:
            _log.warning("A report that came before its decision was refused: %s", refusal)
        else:
            task.apply(work, [plan])
