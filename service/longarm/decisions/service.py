"""Acting, activating and giving feedback."""

import secrets
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import TypeVar

from longarm.common.errors import RefusalError, RequestIdReusedError
from longarm.decisions.lifecycle import Activated, Event
from longarm.decisions.model import Decision, DecisionId, Status, unknown_decision
from longarm.decisions.repository import NEWEST_OF_SUBJECT, SeenRequest
from longarm.decisions.schemas import (
    ACCEPTED,
    DUPLICATE,
    ActAnswer,
    ActRequest,
    DecisionReference,
    FeedbackRequest,
    Receipt,
)
from longarm.experiments.model import Experiment
from longarm.keys.model import Caller
from longarm.runtime.committer import Task
from longarm.runtime.engine import Engine
from longarm.runtime.unit_of_work import UnitOfWork

Request = TypeVar("Request")
T = TypeVar("T")


class Act(Task[ActAnswer]):
    target: str

    def __init__(self, caller: Caller, request: ActRequest) -> None:
        caller.check_act(request)
        self.target = request.experiment
        self._request = request
        self._public = caller.is_public
        self._token = int.from_bytes(secrets.token_bytes(8), signed=True)

    def prefetch(self, work: UnitOfWork, experiment: Experiment) -> None:
        work.want_named(experiment.log, self._request.request_id, self._request.subject)

    def apply(self, work: UnitOfWork) -> ActAnswer:
        experiment = work.experiment(self.target)
        request_id = self._request.request_id
        if request_id is None:
            return experiment.answer(self._request, self._decide(work, experiment))

        digest = self._request.digest()
        seen = work.seen_request(experiment.log, request_id, self._public)
        if seen and seen.digest != digest:
            raise RequestIdReusedError("request_id: it was first sent with another body")
        decision = work.decision(experiment.log, seen.made_at) if seen else None
        if decision is None:
            decision = self._decide(work, experiment)
            work.add_request(
                SeenRequest(*experiment.log, request_id, self._public, decision.made_at, digest)
            )
        return experiment.answer(self._request, decision)

    def _decide(self, work: UnitOfWork, experiment: Experiment) -> Decision:
        request = self._request
        arms = experiment.candidates.among(request.arms)
        earlier = work.of_subject(experiment.log, request.subject) if request.subject else []
        # A back end may follow a visitor's page, but prefers its own; a page never follows it.
        own = [decision for decision in earlier if decision.public == self._public]
        for decision in own if self._public else own + earlier:
            if decision.is_open(work.now) and decision.is_among(arms):
                if not request.deferred:
                    work.advance(experiment, decision, Activated())
                return decision
        unseen = all(decision.status is Status.ABANDONED for decision in earlier)
        first = unseen and len(earlier) < NEWEST_OF_SUBJECT
        decision = experiment.decide(request, arms, work.now, self._token, first)
        decision.public = self._public
        work.add(experiment, decision)
        return decision


class _Advance(Task[Receipt]):
    """Finds the decision that a request names, and applies an event to it."""

    target: str | int

    def __init__(self, caller: Caller, reference: DecisionReference) -> None:
        caller.check_reference(reference)
        self._caller = caller
        self._reference = reference
        self._id = DecisionId.parse(reference.decision_id) if reference.decision_id else None
        self.target = self._id.log.experiment_id if self._id else str(reference.experiment)

    def prefetch(self, work: UnitOfWork, experiment: Experiment) -> None:
        if self._id:
            work.want_decision(experiment.log, self._id.made_at)
        else:
            work.want_named(experiment.log, self._reference.request_id, self._reference.subject)

    def apply(self, work: UnitOfWork) -> Receipt:
        experiment = work.experiment(self.target)
        decision = self._find(work, experiment)
        if decision is None or self._reference.experiment not in (None, experiment.name):
            raise unknown_decision()
        self._caller.check_reach(experiment.name)
        return (
            ACCEPTED if work.advance(experiment, decision, self._event(experiment)) else DUPLICATE
        )

    @abstractmethod
    def _event(self, experiment: Experiment) -> Event: ...

    def _find(self, work: UnitOfWork, experiment: Experiment) -> Decision | None:
        log, reference = experiment.log, self._reference
        if self._id:
            decision = work.decision(log, self._id.made_at)
            return decision if decision and decision.id == self._id else None
        if reference.request_id:
            seen = work.seen_request(log, reference.request_id, False)
            seen = seen or work.seen_request(log, reference.request_id, True)
            return work.decision(log, seen.made_at) if seen else None
        newest = work.of_subject(log, str(reference.subject))
        return next((one for one in newest if one.is_open(work.now)), newest[0] if newest else None)


class Activate(_Advance):
    def _event(self, experiment: Experiment) -> Event:
        return Activated()


class Feedback(_Advance):
    def __init__(self, caller: Caller, request: FeedbackRequest) -> None:
        super().__init__(caller, request)
        self._request = request

    def _event(self, experiment: Experiment) -> Event:
        self._caller.check_feedback(self._request, experiment.settings)
        return experiment.read_report(self._request)


async def run_each(
    engine: Engine,
    caller: Caller,
    make_task: Callable[[Caller, Request], Task[T]],
    requests: Sequence[Request | RefusalError],
) -> list[T | RefusalError]:
    """A batch: each request's answer or refusal, in order. One may have been refused already."""
    items: list[Task[T] | RefusalError] = []
    for request in requests:
        try:
            items.append(
                request if isinstance(request, RefusalError) else make_task(caller, request)
            )
        except RefusalError as refusal:
            items.append(refusal)
    tasks = [item for item in items if not isinstance(item, RefusalError)]
    results = iter(await engine.writer.submit(tasks) if tasks else [])
    return [item if isinstance(item, RefusalError) else next(results) for item in items]
