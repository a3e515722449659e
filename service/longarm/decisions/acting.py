"""`/act`: answer with an earlier decision where the request names one, or else make a new one."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import Any

from msgspec import Struct

from longarm.common.errors import InvalidRequestError, RequestIdReusedError
from longarm.common.instants import to_datetime
from longarm.common.values import json_size
from longarm.decisions import permissions, store
from longarm.decisions.choosing import choose
from longarm.decisions.lifecycle import Move, activations
from longarm.decisions.model import Chosen, Decision, Origin
from longarm.decisions.questions import Question, Slot
from longarm.decisions.readers.learning import Learning
from longarm.decisions.readers.store import Readers
from longarm.decisions.recording import count_subject, record
from longarm.decisions.rows import RequestRow
from longarm.decisions.schemas import ActAnswer, ActRequest, ChosenArm
from longarm.decisions.store import Decisions
from longarm.decisions.strategies import strategy
from longarm.decisions.subjects.keeping import Who, identify, kept
from longarm.decisions.subjects.store import Subjects, add_alias, want_subject
from longarm.decisions.weights import ActWeight, AnswerRoom
from longarm.experiments.arms import OfferedArm, check_vectors, vector_length
from longarm.experiments.candidates import Candidates
from longarm.experiments.model import Experiment
from longarm.experiments.store import Experiments, touch
from longarm.keys.model import Caller
from longarm.learners.base import UnsuitableError
from longarm.runtime.tasks import Task
from longarm.runtime.unit_of_work import UnitOfWork, View


class _Earlier(Struct):
    """A retry, or a subject who keeps their arms."""

    act: "Act"
    who: Who | None
    group: list[Decision]
    is_retry: bool
    activations: list[Move] = []


class _New(Struct):
    act: "Act"
    who: Who | None
    candidates: Candidates


class Act(Task[_Earlier | _New, ActAnswer]):
    target: str
    prefetches = False
    """What it defers can be activated at any time."""

    def __init__(
        self,
        caller: Caller,
        request: ActRequest,
        slots: Sequence[Slot] = (),
        room: AnswerRoom | None = None,
    ) -> None:
        """The acts of one batch share their `room`."""
        permissions.check_act(caller, request)
        self._caller = caller
        self._weight, self._room = ActWeight(request, slots), room or AnswerRoom()
        self.target = request.experiment
        # An experiment's first vectors fix their length, so other lengths must be checked after.
        self.group = self.target, _first_vector_length(request.arms) if request.arms else 0
        self._subjects = request.subjects
        self.request, self.shape = request, request.shape(slots)
        self.public = caller.is_public
        self.digest = request.digest(slots) if request.request_id else b""

    def weight(self, view: View) -> int:
        return self._weight.of(view[Experiments].find(self.target))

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
        experiment = view[Experiments].named(self.target)
        plan, size = self._plan(view, experiment), self._weight.of_answer(experiment.catalog)
        if isinstance(plan, _Earlier):
            size += sum(json_size(decision.origin.payload) for decision in plan.group)
        self._room.take(self, size)
        return plan

    def _plan(self, view: View, experiment: Experiment) -> _Earlier | _New:
        request = self.request
        if request.request_id and (first_answer := self._first_answer(view, experiment)):
            return _Earlier(self, None, view[Decisions].group(first_answer), is_retry=True)

        candidates = experiment.catalog.candidates(request.arms)
        _check_shape(experiment, self)
        if request.deferred:
            permissions.check_may_take_back(self._caller, experiment.settings, "deferred")
        who = identify(view, experiment, self._subjects, self.public) if self._subjects else None
        if who and (
            group := kept(view, experiment, who, candidates.arms(), self.shape, self.public)
        ):
            moves = [] if request.deferred else activations(group, view.now)
            return _Earlier(self, who, group, is_retry=False, activations=moves)

        learner = view[Readers].get(experiment, Learning).policy.learner
        if request.arms is not None:
            try:
                learner.check(candidates.arms())
            except UnsuitableError as error:
                raise InvalidRequestError(f"arms: {error}") from None
            check_vectors(candidates.arms(), experiment.traffic.vector_length)
        return _New(self, who, candidates)

    def apply(self, work: UnitOfWork, plans: Sequence[_Earlier | _New]) -> list[ActAnswer]:
        experiment, groups = work[Experiments].named(self.target), []
        for plan in plans:
            if (who := plan.who) and who.new_alias:
                add_alias(work, experiment, who.new_alias, who.subject)
        # An activation can teach the learner, so only the new decisions between two go together.
        for _, run in groupby(plans, type):
            new = []
            for plan in run:
                if isinstance(plan, _New):
                    new.append(plan)
                else:
                    groups.append(_repeat(work, experiment, plan))
            groups += _decide(work, experiment, new) if new else []
        pairs = zip(plans, groups, strict=True)
        return [_answer(experiment, plan.act.request, group) for plan, group in pairs]

    def _first_answer(self, view: View, experiment: Experiment) -> Decision | None:
        request_id, decisions = self.request.request_id, view[Decisions]
        seen = request_id and decisions.seen_request(experiment.log, request_id, self.public)
        if seen and seen.digest != self.digest:
            raise RequestIdReusedError("request_id: it was first sent with another body")
        return decisions.get(experiment.log, seen.serial) if seen else None


def _first_vector_length(arms: Sequence[OfferedArm]) -> int:
    return next((len(arm.features) for arm in arms if isinstance(arm.features, list)), 0)


def _check_shape(experiment: Experiment, act: Act) -> None:
    settings, shape, arms = experiment.settings, act.shape, act.request.arms
    if settings.privacy and act.request.size > 1:
        raise InvalidRequestError(
            f"{'backups' if shape.backups else 'count'}: this experiment is private, and which of "
            "several arms get a report would show what happened"
        )
    if not shape.baseline:
        if settings.needs_baseline:
            who = "everyone gets it in shadow" if settings.shadow else "the holdout gets it"
            raise InvalidRequestError(f"baseline: required, since {who}")
        return
    is_offered = {arm.name for arm in arms}.__contains__ if arms else experiment.catalog.has
    for name in shape.baseline:
        if not is_offered(name):
            whose = "request's" if arms else "experiment's"
            raise InvalidRequestError(f"baseline: {name!r} is not among the {whose} arms")


def _repeat(work: UnitOfWork, experiment: Experiment, plan: _Earlier) -> list[Decision]:
    for decision, to in plan.activations:
        store.move(work, experiment, decision, to)
    if not plan.is_retry:
        _remember_request(work, plan.act, plan.group[0])
        count_subject(experiment, plan.group[0].origin.subject)
        touch(work, experiment)
    return plan.group


def _decide(
    work: UnitOfWork, experiment: Experiment, plans: Sequence[_New]
) -> list[list[Decision]]:
    traffic, questions = experiment.traffic, []
    pending, salt = traffic.pending, experiment.salt()
    for draw, plan in enumerate(plans, traffic.draws):
        request, shape = plan.act.request, plan.act.shape
        context, subject = request.context or None, plan.who.subject if plan.who else None
        caps = experiment.catalog.caps(request.arms)
        questions.append(
            Question(plan.candidates, context, subject, pending, draw, caps, shape, salt)
        )
        pending += 0 if request.deferred else shape.positions
    traffic.draws += len(plans)
    learning = work[Readers].get(experiment, Learning)
    spread = strategy(experiment, learning, partial(work[Readers].find, experiment))
    answers = choose(learning.policy, spread, experiment.settings, questions)
    made = [_record(work, experiment, *pair) for pair in zip(plans, answers, strict=True)]
    store.add(work, experiment, (decision for group in made for decision in group))
    return made


def _record(
    work: UnitOfWork, experiment: Experiment, plan: _New, group: Sequence[Chosen]
) -> list[Decision]:
    act, request, who, traffic = plan.act, plan.act.request, plan.who, experiment.traffic
    made_at, made = work.tick(), []
    for chosen in group:
        first = chosen.compared and not chosen.position and (not who or who.is_new_to_lift)
        origin = Origin(
            work.token(), act.public, request.request_id, who.subject if who else None, first
        )
        origin.private = experiment.settings.privacy is not None
        origin.prefetched = act.prefetches and request.deferred
        if request.arms is not None:
            name = chosen.choice.arm.name
            origin.payload = next(arm.payload for arm in request.arms if arm.name == name)
        if act.shape.slots:
            origin.slot = act.shape.slots[chosen.position].name
        made.append(record(experiment, chosen, origin, made_at, request.deferred))
    if request.arms is not None:
        traffic.vector_length = vector_length(plan.candidates.arms(), traffic.vector_length)
    _remember_request(work, act, made[0])
    return made


def _remember_request(work: UnitOfWork, act: Act, decision: Decision) -> None:
    if request_id := act.request.request_id:
        row = RequestRow(*decision.log, request_id, act.public, decision.serial, act.digest)
        store.add_request(work, row)


def _answer(experiment: Experiment, request: ActRequest, group: Sequence[Decision]) -> ActAnswer:
    first, settings = group[0], experiment.settings
    return ActAnswer(
        *_chosen_arm(experiment, first),
        first.choice.distribution() if request.distribution else None,
        to_datetime(first.expires_at),
        first.chosen.holdout,
        settings.objective,
        settings.privacy,
        None if request.count is None else _listed(experiment, group, backups=False),
        None if request.backups is None else _listed(experiment, group, backups=True),
    )


def _listed(experiment: Experiment, group: Sequence[Decision], backups: bool) -> list[ChosenArm]:
    own = (one for one in group if one.chosen.is_backup == backups)
    return [ChosenArm(*_chosen_arm(experiment, one)) for one in own]


def _chosen_arm(experiment: Experiment, decision: Decision) -> tuple[str, str, Any, float]:
    choice, payload = decision.choice, decision.origin.payload
    name = choice.arm.name
    payload = experiment.catalog.payload(name) if payload is None else payload
    return str(decision.id), name, payload, choice.probability
