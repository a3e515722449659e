"""`/act`: answer with an earlier decision where the request names one, or else make a new one."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from longarm.common.errors import InvalidRequestError, RequestIdReusedError
from longarm.common.instants import Instant, to_datetime
from longarm.decisions import permissions, store
from longarm.decisions.choosing import Question, choose, compares_groups
from longarm.decisions.deciding import allocation
from longarm.decisions.lifecycle import Activated, Transition, transition
from longarm.decisions.model import Chosen, Decision, Origin, Status
from longarm.decisions.readers.evidence import Evidence
from longarm.decisions.readers.learning import Learning
from longarm.decisions.readers.segments import Segments
from longarm.decisions.readers.store import Readers
from longarm.decisions.recording import count_subject, record
from longarm.decisions.repository import NEWEST_OF_SUBJECT
from longarm.decisions.rows import RequestRow
from longarm.decisions.schemas import ActAnswer, ActRequest
from longarm.decisions.store import Decisions
from longarm.experiments.arms import OfferedArm, check_vectors, vector_length
from longarm.experiments.candidates import Candidates
from longarm.experiments.model import Experiment
from longarm.experiments.store import Experiments, touch
from longarm.keys.model import Caller
from longarm.learners.base import UnsuitableError
from longarm.runtime.tasks import Task
from longarm.runtime.unit_of_work import UnitOfWork, View
from longarm.statistics.allocation import Allocation


@dataclass(slots=True)
class _Earlier:
    """A retry, or a subject who keeps their arm."""

    act: "Act"
    decision: Decision
    is_retry: bool
    activation: Transition | None = None


@dataclass(slots=True)
class _New:
    act: "Act"
    candidates: Candidates
    first: bool


class Act(Task[_Earlier | _New, ActAnswer]):
    target: str

    def __init__(self, caller: Caller, request: ActRequest) -> None:
        permissions.check_act(caller, request)
        self.target = request.experiment
        # An experiment's first vectors fix their length, so other lengths must be checked after.
        self.group = self.target, _first_vector_length(request.arms) if request.arms else 0
        self.claims = [*filter(None, (request.request_id, request.subject))]
        self.request = request
        self.public = caller.is_public
        self.token = int.from_bytes(secrets.token_bytes(8), signed=True)
        self.digest = request.digest() if request.request_id else b""

    def prefetch(self, view: View) -> None:
        if experiment := view[Experiments].find(self.target):
            if self.claims:
                request = self.request
                view[Decisions].want_named(experiment.log, request.request_id, request.subject)
            view[Readers].want(experiment, Learning)

    def check(self, view: View) -> _Earlier | _New:
        request, experiment = self.request, view[Experiments].named(self.target)
        if request.request_id and (first_answer := self._first_answer(view, experiment)):
            return _Earlier(self, first_answer, is_retry=True)

        candidates = experiment.catalog.candidates(request.arms)
        subject = request.subject
        earlier = view[Decisions].of_subject(experiment.log, subject) if subject else []
        if earlier and (kept := self._kept(earlier, candidates, view.now)):
            activation = None if request.deferred else transition(kept, Activated(), view.now)
            return _Earlier(self, kept, is_retry=False, activation=activation)

        learner = view[Readers].get(experiment, Learning).policy.learner
        if request.arms is not None:
            try:
                learner.check(candidates.arms())
            except UnsuitableError as error:
                raise InvalidRequestError(f"arms: {error}") from None
            check_vectors(candidates.arms(), experiment.traffic.vector_length)
        unseen = not (earlier and any(_counted_for_lift(experiment, one) for one in earlier))
        return _New(self, candidates, first=unseen and len(earlier) < NEWEST_OF_SUBJECT)

    def apply(self, work: UnitOfWork, plans: Sequence[_Earlier | _New]) -> list[ActAnswer]:
        experiment, decisions = work[Experiments].named(self.target), []
        # An activation can teach the learner, so only the new decisions between two go together.
        for _, run in groupby(plans, type):
            new = []
            for plan in run:
                if isinstance(plan, _New):
                    new.append(plan)
                else:
                    decisions.append(_repeat(work, experiment, plan))
            decisions += _decide(work, experiment, new) if new else []
        pairs = zip(plans, decisions, strict=True)
        return [_answer(experiment, plan.act.request, decision) for plan, decision in pairs]

    def _kept(self, earlier: list[Decision], among: Candidates, now: Instant) -> Decision | None:
        # A back end may follow a visitor's page, but prefers its own; a page never follows it.
        own, arms = [one for one in earlier if one.origin.public == self.public], among.arms()
        preferred = own if self.public else own + earlier
        return next((one for one in preferred if one.is_open(now) and one.is_among(arms)), None)

    def _first_answer(self, view: View, experiment: Experiment) -> Decision | None:
        request_id, decisions = self.request.request_id, view[Decisions]
        seen = request_id and decisions.seen_request(experiment.log, request_id, self.public)
        if seen and seen.digest != self.digest:
            raise RequestIdReusedError("request_id: it was first sent with another body")
        return decisions.get(experiment.log, seen.serial) if seen else None


def _first_vector_length(arms: Sequence[OfferedArm]) -> int:
    return next((len(arm.features) for arm in arms if isinstance(arm.features, list)), 0)


def _repeat(work: UnitOfWork, experiment: Experiment, plan: _Earlier) -> Decision:
    if plan.activation:
        store.move(work, experiment, plan.decision, plan.activation)
    if not plan.is_retry:
        _remember_request(work, plan.act, plan.decision)
        count_subject(experiment, plan.act.request.subject)
        touch(work, experiment)
    return plan.decision


def _decide(work: UnitOfWork, experiment: Experiment, plans: Sequence[_New]) -> list[Decision]:
    traffic, questions = experiment.traffic, []
    pending = traffic.pending
    for draw, plan in enumerate(plans, traffic.draws):
        request = plan.act.request
        context = request.context or None
        questions.append(Question(plan.candidates, context, request.subject, pending, draw))
        pending += not request.deferred
    traffic.draws += len(plans)
    policy = work[Readers].get(experiment, Learning).policy
    answers = choose(policy, experiment.settings, questions, _allocation(work, experiment))
    made = [_record(work, experiment, *pair) for pair in zip(plans, answers, strict=True)]
    store.add(work, experiment, made)
    return made


def _allocation(view: View, experiment: Experiment) -> Allocation | None:
    settings, readers = experiment.settings, view[Readers]
    if settings.goal == "earn" or not (evidence := readers.find(experiment, Evidence)):
        return None
    segments = readers.find(experiment, Segments) if settings.segments else None
    return allocation(settings, evidence, segments)


def _counted_for_lift(experiment: Experiment, decision: Decision) -> bool:
    arms = decision.choice.offer.arms
    return decision.status is not Status.ABANDONED and compares_groups(experiment.settings, arms)


def _record(work: UnitOfWork, experiment: Experiment, plan: _New, chosen: Chosen) -> Decision:
    act, request, arms = plan.act, plan.act.request, chosen.choice.offer.arms
    first = plan.first and compares_groups(experiment.settings, arms)
    origin = Origin(act.token, act.public, request.request_id, request.subject, first)
    if request.arms is not None:
        origin.payload = next(a.payload for a in request.arms if a.name == chosen.choice.arm.name)
        experiment.traffic.vector_length = vector_length(arms, experiment.traffic.vector_length)
    decision = record(experiment, chosen, origin, work.tick(), request.deferred)
    _remember_request(work, act, decision)
    return decision


def _remember_request(work: UnitOfWork, act: Act, decision: Decision) -> None:
    if request_id := act.request.request_id:
        row = RequestRow(*decision.log, request_id, act.public, decision.serial, act.digest)
        store.add_request(work, row)


def _answer(experiment: Experiment, request: ActRequest, decision: Decision) -> ActAnswer:
    choice, payload = decision.choice, decision.origin.payload
    return ActAnswer(
        decision_id=str(decision.id),
        arm=choice.arm.name,
        payload=experiment.catalog.payload(choice.arm.name) if payload is None else payload,
        probability=choice.probability,
        distribution=choice.distribution() if request.distribution else None,
        expires_at=to_datetime(decision.expires_at),
        holdout=decision.chosen.holdout,
        objective=experiment.settings.objective,
        privacy=experiment.settings.privacy,
    )
