"""`/act`: answer with an earlier decision where the request names one, or else make a new one."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import NamedTuple

from longarm.common.errors import InvalidRequestError, RequestIdReusedError
from longarm.common.instants import Instant, to_datetime
from longarm.decisions import permissions, store
from longarm.decisions.choosing import Question, choose, compares_groups
from longarm.decisions.lifecycle import Activated, Transition, transition
from longarm.decisions.model import Chosen, Decision, Origin, Status
from longarm.decisions.readers.learning import Learning
from longarm.decisions.readers.store import Readers
from longarm.decisions.recording import count_subject, record
from longarm.decisions.repository import NEWEST_OF_SUBJECT
from longarm.decisions.rows import RequestRow
from longarm.decisions.schemas import ActAnswer, ActRequest
from longarm.decisions.store import Decisions
from longarm.decisions.strategies import strategy
from longarm.decisions.subjects.store import Subjects, add_alias, want_subject
from longarm.experiments.arms import OfferedArm, check_vectors, vector_length
from longarm.experiments.candidates import Candidates
from longarm.experiments.model import Experiment
from longarm.experiments.store import Experiments, touch
from longarm.keys.model import Caller
from longarm.learners.base import UnsuitableError
from longarm.runtime.tasks import Task
from longarm.runtime.unit_of_work import UnitOfWork, View


class _Who(NamedTuple):
    subject: str
    """Their first id."""
    earlier: list[Decision]
    new_alias: str | None = None


@dataclass(slots=True)
class _Earlier:
    """A retry, or a subject who keeps their arm."""

    act: "Act"
    who: _Who | None
    decision: Decision
    is_retry: bool
    activation: Transition | None = None


@dataclass(slots=True)
class _New:
    act: "Act"
    who: _Who | None
    candidates: Candidates
    first: bool


class Act(Task[_Earlier | _New, ActAnswer]):
    target: str

    def __init__(self, caller: Caller, request: ActRequest) -> None:
        permissions.check_act(caller, request)
        self.target = request.experiment
        # An experiment's first vectors fix their length, so other lengths must be checked after.
        self.group = self.target, _first_vector_length(request.arms) if request.arms else 0
        self._subjects = [*filter(None, (request.subject, request.previous_subject))]
        self.request = request
        self.public = caller.is_public
        self.token = int.from_bytes(secrets.token_bytes(8), signed=True)
        self.digest = request.digest() if request.request_id else b""

    def prefetch(self, view: View) -> None:
        if experiment := view[Experiments].find(self.target):
            if self.request.request_id:
                view[Decisions].want_request(experiment.log, self.request.request_id)
            for subject in self._subjects:
                want_subject(view, experiment, subject)
            view[Readers].want(experiment, Learning)

    def claims(self, view: View) -> list[str]:
        claims = [self.request.request_id] if self.request.request_id else []
        if self._subjects and (experiment := view[Experiments].find(self.target)):
            claims += [view[Subjects].first_id(experiment, one) for one in self._subjects]
        return claims

    def check(self, view: View) -> _Earlier | _New:
        request, experiment = self.request, view[Experiments].named(self.target)
        if request.request_id and (first_answer := self._first_answer(view, experiment)):
            return _Earlier(self, None, first_answer, is_retry=True)

        candidates = experiment.catalog.candidates(request.arms)
        who = self._who(view, experiment)
        earlier, sticky = who.earlier if who else [], experiment.settings.sticky_seconds
        if earlier and (kept := self._kept(earlier, candidates, view.now, sticky)):
            activation = None if request.deferred else transition(kept, Activated(), view.now)
            return _Earlier(self, who, kept, is_retry=False, activation=activation)

        learner = view[Readers].get(experiment, Learning).policy.learner
        if request.arms is not None:
            try:
                learner.check(candidates.arms())
            except UnsuitableError as error:
                raise InvalidRequestError(f"arms: {error}") from None
            check_vectors(candidates.arms(), experiment.traffic.vector_length)
        unseen = not (earlier and any(_counted_for_lift(experiment, one) for one in earlier))
        return _New(self, who, candidates, first=unseen and len(earlier) < NEWEST_OF_SUBJECT)

    def apply(self, work: UnitOfWork, plans: Sequence[_Earlier | _New]) -> list[ActAnswer]:
        experiment, decisions = work[Experiments].named(self.target), []
        for who in (plan.who for plan in plans):
            if who and who.new_alias:
                add_alias(work, experiment, who.new_alias, who.subject)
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

    def _who(self, view: View, experiment: Experiment) -> _Who | None:
        if not self._subjects:
            return None
        first_ids = [view[Subjects].first_id(experiment, one) for one in self._subjects]
        own, *others = (
            _Who(id_, view[Decisions].of_subject(experiment.log, id_)) for id_ in first_ids
        )
        # One who has a past of their own keeps it, as on a second device.
        if own.earlier or not others or others[0].subject == own.subject:
            return own
        if self.public and not all(one.origin.public for one in others[0].earlier):
            return own
        return others[0]._replace(new_alias=self.request.subject)

    def _kept(
        self, earlier: list[Decision], among: Candidates, now: Instant, sticky: float | None
    ) -> Decision | None:
        # A back end may follow a visitor's page, but prefers its own; a page never follows it.
        own, arms = [one for one in earlier if one.origin.public == self.public], among.arms()
        for one in own if self.public else own + earlier:
            if (one.is_sticky(now, sticky) if sticky else one.is_open(now)) and one.is_among(arms):
                return one
        return None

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
        count_subject(experiment, plan.decision.origin.subject)
        touch(work, experiment)
    return plan.decision


def _decide(work: UnitOfWork, experiment: Experiment, plans: Sequence[_New]) -> list[Decision]:
    traffic, questions = experiment.traffic, []
    pending = traffic.pending
    for draw, plan in enumerate(plans, traffic.draws):
        request = plan.act.request
        context, subject = request.context or None, plan.who.subject if plan.who else None
        caps = experiment.catalog.caps(request.arms)
        questions.append(Question(plan.candidates, context, subject, pending, draw, caps))
        pending += not request.deferred
    traffic.draws += len(plans)
    settings, learning = experiment.settings, work[Readers].get(experiment, Learning)
    spread = strategy(settings, learning, partial(work[Readers].find, experiment))
    answers = choose(learning.policy, spread, settings, questions)
    made = [_record(work, experiment, *pair) for pair in zip(plans, answers, strict=True)]
    store.add(work, experiment, made)
    return made


def _counted_for_lift(experiment: Experiment, decision: Decision) -> bool:
    arms = decision.choice.offer.arms
    return decision.status is not Status.ABANDONED and compares_groups(experiment.settings, arms)


def _record(work: UnitOfWork, experiment: Experiment, plan: _New, chosen: Chosen) -> Decision:
    act, request, arms = plan.act, plan.act.request, chosen.choice.offer.arms
    first = plan.first and compares_groups(experiment.settings, arms)
    subject = plan.who.subject if plan.who else None
    origin = Origin(act.token, act.public, request.request_id, subject, first)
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
