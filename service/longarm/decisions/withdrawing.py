"""`/withdraw`: takes back a decision whose answer never arrived, so nothing is credited to it."""

from collections.abc import Sequence
from functools import partial

from longarm.common.errors import DecisionNotFoundError, WindowClosedError
from longarm.decisions import moving, permissions
from longarm.decisions.batches import Results, each
from longarm.decisions.erasing import anonymise
from longarm.decisions.lifecycle import Transition
from longarm.decisions.model import UNFINISHED
from longarm.decisions.schemas import ACCEPTED, Receipt, WithdrawRequest
from longarm.decisions.storage import writing
from longarm.decisions.storage.workspaces import StoredWorkspace
from longarm.decisions.tasks import LogTask
from longarm.keys.model import Caller
from longarm.runtime.unit_of_work import UnitOfWork


def prepare_withdrawal(caller: Caller, request: WithdrawRequest) -> WithdrawRequest:
    caller.check_reach(request["experiment"])
    return request


class WithdrawTask(LogTask[Receipt]):
    def run(self, work: UnitOfWork, items: Sequence[WithdrawRequest]) -> Results[Receipt]:
        work.save()  # Withdrawing runs queries of its own, which must see earlier changes.
        return super().run(work, items)

    def run_in(self, space: StoredWorkspace, items: Sequence[WithdrawRequest]) -> Results[Receipt]:
        ids = [item["request_id"] for item in items]
        space.rows.load_requests(ids, bounded=len(ids) > 1)
        return each(partial(_withdraw, space, self.caller), ids)


def _withdraw(space: StoredWorkspace, caller: Caller, request_id: str) -> Receipt:
    permissions.check_may_take_back(caller, space.experiment.settings, "request_id")
    rows, log, public = space.rows, space.experiment.log, caller.is_public
    request = rows.requests.get((request_id, public))
    if not (request and (decision := rows.decisions.get(request.serial))):
        raise DecisionNotFoundError("request_id: no act has had it, or it was withdrawn")
    group = rows.group(decision)
    if any(one.status not in UNFINISHED or one.received.outcomes for one in group):
        raise WindowClosedError("the decision has had feedback, or its window has ended")

    del rows.requests[request_id, public]
    is_last = writing.remove_request(space.transaction, log, request)
    # If another request was answered with this decision, the subject may have seen it after all.
    if is_last and decision.choice.request_id and not decision.received.with_stand_ins:
        for one in group:
            moving.move(space, one, Transition("abandoned", one.received))
        if decision.subject:
            anonymise(space, decision.subject, group)
    return ACCEPTED
