"""`/feedback` and `/activate`: find the decision that a request names, and apply an event to it."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import partial

from msgspec import Struct

from longarm.common.errors import (
    DecisionNotFoundError,
    FeedbackConflictError,
    InvalidRequestError,
    WindowClosedError,
)
from longarm.decisions import permissions, store
from longarm.decisions.held.repository import Held
from longarm.decisions.held.service import held, hold, may_overtake
from longarm.decisions.lifecycle import (
    Activated,
    Event,
    FeedbackGiven,
    Move,
    activations,
    is_resent,
    transition,
)
from longarm.decisions.model import OBJECTIVE, Decision, DecisionId, local_log
from longarm.decisions.schemas import (
    ACCEPTED,
    DUPLICATE,
    DecisionReference,
    FeedbackRequest,
    Receipt,
)
from longarm.decisions.store import Decisions
from longarm.decisions.subjects.store import Subjects, add_feedback_id, want_subject
from longarm.decisions.weights import of_decision
from longarm.experiments.model import Experiment
from longarm.experiments.settings import ExperimentSettings
from longarm.experiments.store import Experiments
from longarm.keys.model import Caller
from longarm.runtime.tasks import Target, Task
from longarm.runtime.unit_of_work import UnitOfWork, View


class Plan(Struct, frozen=True):
    experiment: Experiment
    moves: Sequence[Move]
    feedback_id: str | None = None
    held: Held | None = None


class _OnDecision(Task[Plan, Receipt]):
    target: Target
    _feedback_ids: Sequence[str] = ()
    """Those to look up among the subject's."""

    def __init__(self, caller: Caller, reference: DecisionReference) -> None:
        permissions.check_reference(caller, reference)
        self._caller = caller
        self._reference = reference
        text = reference.decision_id
        local = local_log(text) if text else None
        self._id = DecisionId.parse(text) if text and not local else None
        self._request_id = text if local else reference.request_id
        self._log = self._id.log if self._id else local
        self.target = self._log.experiment_id if self._log else str(reference.experiment)

    def weight(self, view: View) -> int:
        return of_decision(view[Experiments].find(self.target))

    def prefetch(self, view: View) -> None:
        if not (experiment := view[Experiments].find(self.target)):
            return None
        want_ids = partial(self._want_ids, view, experiment) if self._feedback_ids else None
        if self._id:
            view[Decisions].want(self._id.log, self._id.serial)
        elif self._request_id:
            view[Decisions].want_request(experiment.log, self._request_id)
        else:
            return want_subject(view, experiment, str(self._reference.subject), then=want_ids)
        return view.after_fetch(want_ids) if want_ids else None

    def _want_ids(self, view: View, experiment: Experiment) -> None:
        if (found := self._find(view, experiment)) and found.origin.subject:
            for feedback_id in self._feedback_ids:
                view[Subjects].want_id(found, feedback_id)

    def check(self, view: View) -> Plan:
        experiment, reference = self._experiment(view), self._reference
        decision = experiment and self._find(view, experiment)
        if not decision and reference.subject:
            raise DecisionNotFoundError("subject: they have no decision in this experiment")
        if not (experiment and decision and reference.experiment in (None, experiment.name)):
            raise DecisionNotFoundError
        self._caller.check_reach(experiment.name)
        return self._plan(view, experiment, decision)

    def apply(self, work: UnitOfWork, plans: Sequence[Plan]) -> list[Receipt]:
        return [_carry_out(work, plan) for plan in plans]

    @abstractmethod
    def _plan(self, view: View, experiment: Experiment, decision: Decision) -> Plan: ...

    def _experiment(self, view: View) -> Experiment | None:
        experiments = view[Experiments]
        return experiments.of_log(self._log) if self._log else experiments.named(str(self.target))

    def _find(self, view: View, experiment: Experiment) -> Decision | None:
        decisions, reference, log = view[Decisions], self._reference, experiment.log
        if id_ := self._id:
            decision = decisions.get(id_.log, id_.serial)
            return decision if decision and decision.origin.token == id_.token else None
        if self._request_id:
            seen = decisions.seen_request(log, self._request_id, False)
            seen = seen or decisions.seen_request(log, self._request_id, True)
            return decisions.get(log, seen.serial) if seen else None
        subject = view[Subjects].first_id(experiment, str(reference.subject))
        newest, sticky = decisions.of_subject(log, subject), experiment.settings.sticky_seconds
        taking = [one for one in newest if one.is_open(view.now) or one.is_sticky(view.now, sticky)]
        return next(iter(taking or newest), None)


def _carry_out(work: UnitOfWork, plan: Plan) -> Receipt:
    if plan.held:
        return hold(work, plan.held)
    for decision, to in plan.moves:
        store.move(work, plan.experiment, decision, to)
        if plan.feedback_id and decision.origin.subject:
            add_feedback_id(work, decision, plan.feedback_id)
    return ACCEPTED if plan.moves else DUPLICATE


class Activate(_OnDecision):
    def _plan(self, view: View, experiment: Experiment, decision: Decision) -> Plan:
        if self._id:
            return Plan(experiment, _moves(decision, Activated(), view))
        return Plan(experiment, activations(view[Decisions].group(decision), view.now))


class Feedback(_OnDecision):
    def __init__(self, caller: Caller, request: FeedbackRequest, age: int = 0) -> None:
        """`age` is how many microseconds it waited in an SDK."""
        super().__init__(caller, request)
        self._request, self._age = request, age
        self._feedback_ids = [*filter(None, (request.feedback_id, request.adjusts))]

    def check(self, view: View) -> Plan:
        try:
            return super().check(view)
        except (DecisionNotFoundError, WindowClosedError) as error:
            experiment, request = self._experiment(view), self._request
            is_known = request.decision_id and isinstance(error, WindowClosedError)
            if is_known or not (experiment and may_overtake(experiment, request, view.now)):
                raise
        self._caller.check_reach(experiment.name)
        permissions.check_feedback(self._caller, request, experiment.settings)
        read_feedback(request, experiment.settings)
        report = held(view, experiment, request, self._caller.is_public, view.now - self._age)
        return Plan(experiment, [], held=report)

    def _plan(self, view: View, experiment: Experiment, decision: Decision) -> Plan:
        request, settings, subjects = self._request, experiment.settings, view[Subjects]
        permissions.check_feedback(self._caller, request, settings)
        feedback = read_feedback(request, settings)
        if request.adjusts:
            decision = self._adjusted(decision, subjects.reported_on(decision, request.adjusts))
        earlier = request.feedback_id and subjects.reported_on(decision, request.feedback_id)
        if earlier and earlier.serial not in self._alike(decision):
            if is_resent(earlier, feedback):
                return Plan(experiment, [])
            raise FeedbackConflictError(
                "feedback_id: this subject first sent it with another value"
            )
        is_sticky = decision.is_sticky(view.now, settings.sticky_seconds)
        feedback.counts_late = feedback.adjusts or is_sticky
        return Plan(experiment, _moves(decision, feedback, view), request.feedback_id)

    def _alike(self, decision: Decision) -> Sequence[int]:
        """One event, such as an order, may be reported to several positions by their own ids."""
        return decision.group_serials if self._id else [decision.serial]

    def _adjusted(self, named: Decision, found: Decision | None) -> Decision:
        # A page never reaches a decision that a back end made, unless it was handed its id.
        if found and (found is named or found.origin.public or not self._caller.is_public):
            return found
        raise InvalidRequestError(
            "adjusts: no report of this decision or its subject had that `feedback_id`"
        )


def _moves(decision: Decision, event: Event, view: View) -> list[Move]:
    to = transition(decision, event, view.now)
    return [(decision, to)] if to else []


def read_feedback(request: FeedbackRequest, settings: ExperimentSettings) -> FeedbackGiven:
    privacy = settings.privacy
    wanted = "noised" if privacy else settings.objective
    unwanted = ("reward", "loss", "scale") if privacy else ("reward", "loss", "noised")
    for name in unwanted:
        if name != wanted and getattr(request, name) is not None:
            kind = "is private" if privacy else f"has the objective {wanted!r}"
            raise InvalidRequestError(f"{name}: this experiment {kind}, so send `{wanted}`")
    if privacy and (request.metrics or request.adjusts):
        raise InvalidRequestError(
            f"{'metrics' if request.metrics else 'adjusts'}: this experiment is private, so it "
            "takes one noised report a decision"
        )

    outcomes, bounds = dict(request.metrics), {OBJECTIVE: settings.feedback.bounds}
    for name in outcomes:
        if name not in settings.metrics:
            raise InvalidRequestError(f"metrics.{name}: add it to the experiment's `metrics` first")
        bounds[name] = settings.metrics[name].bounds
    if (value := getattr(request, wanted)) is not None:
        outcomes[OBJECTIVE] = privacy.estimate(value) if privacy else value
    elif not outcomes or request.scale is not None:
        raise InvalidRequestError(f"{wanted}: required")
    return FeedbackGiven(
        outcomes, request.scale, request.feedback_id, bounds, request.adjusts is not None
    )
