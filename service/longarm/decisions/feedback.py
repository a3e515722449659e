"""`/feedback` and `/activate`: find the decision that a request names, and apply an event to it."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from longarm.common.errors import DecisionNotFoundError, InvalidRequestError
from longarm.decisions import permissions, store
from longarm.decisions.lifecycle import Activated, Event, FeedbackGiven, Transition, transition
from longarm.decisions.model import OBJECTIVE, Decision, DecisionId
from longarm.decisions.schemas import (
    ACCEPTED,
    DUPLICATE,
    DecisionReference,
    FeedbackRequest,
    Receipt,
)
from longarm.decisions.store import Decisions
from longarm.experiments.model import Experiment
from longarm.experiments.settings import ExperimentSettings
from longarm.experiments.store import Experiments
from longarm.keys.model import Caller
from longarm.runtime.tasks import Target, Task
from longarm.runtime.unit_of_work import UnitOfWork, View


class _Plan(NamedTuple):
    experiment: Experiment
    decision: Decision
    to: Transition | None


class _OnDecision(Task[_Plan, Receipt]):
    target: Target

    def __init__(self, caller: Caller, reference: DecisionReference) -> None:
        permissions.check_reference(caller, reference)
        self._caller = caller
        self._reference = reference
        self._id = DecisionId.parse(reference.decision_id) if reference.decision_id else None
        self.target = self._id.log.experiment_id if self._id else str(reference.experiment)

    def prefetch(self, view: View) -> None:
        if self._id:
            view[Decisions].want(self._id.log, self._id.serial)
        elif experiment := view[Experiments].find(self.target):
            reference = self._reference
            view[Decisions].want_named(experiment.log, reference.request_id, reference.subject)

    def check(self, view: View) -> _Plan:
        experiment, decision = self._find(view)
        if not (experiment and decision and self._reference.experiment in (None, experiment.name)):
            raise DecisionNotFoundError
        self._caller.check_reach(experiment.name)
        event = self._event(experiment.settings)
        return _Plan(experiment, decision, transition(decision, event, view.now))

    def apply(self, work: UnitOfWork, plans: Sequence[_Plan]) -> list[Receipt]:
        for experiment, decision, to in plans:
            if to:
                store.move(work, experiment, decision, to)
        return [ACCEPTED if plan.to else DUPLICATE for plan in plans]

    @abstractmethod
    def _event(self, settings: ExperimentSettings) -> Event: ...

    def _find(self, view: View) -> tuple[Experiment | None, Decision | None]:
        decisions, reference = view[Decisions], self._reference
        if id_ := self._id:
            decision = decisions.get(id_.log, id_.serial)
            is_same = decision and decision.origin.token == id_.token
            return view[Experiments].of_log(id_.log), decision if is_same else None

        experiment = view[Experiments].named(str(self.target))
        if reference.request_id:
            seen = decisions.seen_request(experiment.log, reference.request_id, False)
            seen = seen or decisions.seen_request(experiment.log, reference.request_id, True)
            return experiment, decisions.get(experiment.log, seen.serial) if seen else None
        newest = decisions.of_subject(experiment.log, str(reference.subject))
        still_open = [decision for decision in newest if decision.is_open(view.now)]
        return experiment, next(iter(still_open or newest), None)


class Activate(_OnDecision):
    def _event(self, settings: ExperimentSettings) -> Event:
        return Activated()


class Feedback(_OnDecision):
    def __init__(self, caller: Caller, request: FeedbackRequest) -> None:
        super().__init__(caller, request)
        self._request = request

    def _event(self, settings: ExperimentSettings) -> Event:
        permissions.check_feedback(self._caller, self._request, settings)
        return read_feedback(self._request, settings)


def read_feedback(request: FeedbackRequest, settings: ExperimentSettings) -> FeedbackGiven:
    privacy = settings.privacy
    wanted = "noised" if privacy else settings.objective
    unwanted = ("reward", "loss", "scale") if privacy else ("reward", "loss", "noised")
    for name in unwanted:
        if name != wanted and getattr(request, name) is not None:
            kind = "is private" if privacy else f"has the objective {wanted!r}"
            raise InvalidRequestError(f"{name}: this experiment {kind}, so send `{wanted}`")
    if (value := getattr(request, wanted)) is None:
        raise InvalidRequestError(f"{wanted}: required")
    outcomes = {OBJECTIVE: privacy.estimate(value) if privacy else value}
    return FeedbackGiven(outcomes, request.scale, request.feedback_id, settings.feedback.bounds)
