"""`/withdraw`: take back an act whose answer never arrived, so that nothing is credited to it."""

from collections.abc import Sequence
from typing import NamedTuple

from longarm.common.errors import DecisionNotFoundError, WindowClosedError
from longarm.decisions import permissions, repository, store
from longarm.decisions.lifecycle import Transition
from longarm.decisions.model import Decision, Status
from longarm.decisions.rows import RequestRow
from longarm.decisions.schemas import ACCEPTED, Receipt, WithdrawRequest
from longarm.decisions.store import Decisions
from longarm.decisions.subjects.store import detach
from longarm.decisions.weights import of_decision
from longarm.experiments.model import Experiment
from longarm.experiments.store import Experiments
from longarm.keys.model import Caller
from longarm.runtime.tasks import Task
from longarm.runtime.unit_of_work import UnitOfWork, View


class _Plan(NamedTuple):
    request: RequestRow
    group: list[Decision]


class Withdraw(Task[_Plan, Receipt]):
    target: str
    runs_queries = True

    def __init__(self, caller: Caller, request: WithdrawRequest) -> None:
        caller.check_reach(request.experiment)
        self.target, self._caller = request.experiment, caller
        self._request_id, self._public = request.request_id, caller.is_public

    def weight(self, view: View) -> int:
        return of_decision(view[Experiments].find(self.target))

    def prefetch(self, view: View) -> None:
        if experiment := view[Experiments].find(self.target):
            view[Decisions].want_request(experiment.log, self._request_id)

    def check(self, view: View) -> _Plan:
        experiment, decisions = view[Experiments].named(self.target), view[Decisions]
        permissions.check_may_take_back(self._caller, experiment.settings, "request_id")
        log = experiment.log
        request = decisions.seen_request(log, self._request_id, self._public)
        if not (request and (decision := decisions.get(log, request.serial))):
            raise DecisionNotFoundError("request_id: no act has had it, or it was withdrawn")
        group = decisions.group(decision)
        if any(not one.unfinished or one.received.outcomes for one in group):
            raise WindowClosedError("the decision has had feedback, or its window has ended")
        return _Plan(request, group)

    def apply(self, work: UnitOfWork, plans: Sequence[_Plan]) -> list[Receipt]:
        for request, group in plans:
            del work[Decisions].requests[request[:4]]
            is_last = repository.remove_request(work.transaction, request)
            # Where another request was answered with it, the subject may have seen it after all.
            if is_last and group[0].origin.request_id:
                for decision in group:
                    _abandon(work, work[Experiments].named(self.target), decision)
        return [ACCEPTED] * len(plans)


def _abandon(work: UnitOfWork, experiment: Experiment, decision: Decision) -> None:
    if decision.status is Status.PENDING:
        experiment.traffic.uncount_decision(decision.choice.arm.name)
    store.move(work, experiment, decision, Transition(Status.ABANDONED, decision.received))
    if subject := decision.origin.subject:
        detach(work, experiment.log, [decision.serial])
        store.erase(work, experiment, subject, [decision])
