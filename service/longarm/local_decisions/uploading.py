"""`/upload`: records the decisions that an SDK made, and the feedback on them."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import Any

from longarm.common.instants import MILLISECOND, SECOND
from longarm.decisions import permissions
from longarm.decisions.batches import Results, each
from longarm.decisions.preparing import Reference, prepare_reference
from longarm.decisions.schemas import Receipt
from longarm.decisions.storage.workspaces import StoredWorkspace
from longarm.decisions.tasks import FeedbackTask, LogTask, SplitBatch, mean_bytes
from longarm.http.problems import with_failures
from longarm.keys.model import Caller
from longarm.local_decisions.recording import record_local
from longarm.local_decisions.schemas import LocalDecision, Upload, UploadResults
from longarm.runtime.clock import clock
from longarm.runtime.engine import Engine

_OLDEST_PUBLIC = 86_400 * SECOND
"""A client key cannot claim that its feedback was queued for longer than this."""


async def receive(engine: Engine, caller: Caller, upload: Upload) -> UploadResults:
    caller.check_reach(upload.experiment)
    reports = each(partial(_prepare_feedback, caller, upload.sent_at), upload.reports)
    decisions = each(partial(_check_is_allowed, caller), upload.decisions)
    # Feedback by subject runs before the decisions, so that it cannot find a decision that was made
    # after it. It is held, and then goes to the decision that was made before it.
    is_early = [isinstance(one, dict) and bool(one.get("subject")) for one in reports]
    early = [one for one, first in zip(reports, is_early, strict=True) if first]
    late = [one for one, first in zip(reports, is_early, strict=True) if not first]

    parts = [
        SplitBatch(partial(FeedbackTask, caller), early),
        SplitBatch(partial(UploadTask, caller, upload), decisions, upload.experiment),
        SplitBatch(partial(FeedbackTask, caller), late),
    ]
    tasks = [task for part in parts for task in part.tasks]
    results = iter(await engine.writer.submit(tasks) if tasks else [])
    of_early, of_decisions, of_late = (
        iter(part.in_order(list(islice(results, part.size)))) for part in parts
    )
    return UploadResults(
        decisions=with_failures(list(of_decisions)),
        reports=with_failures([next(of_early if first else of_late) for first in is_early]),
    )


def _prepare_feedback(caller: Caller, sent_at: int, report: Any) -> Reference:
    age = max(sent_at - report.pop("at"), 0) * MILLISECOND
    report["age"] = min(age, _OLDEST_PUBLIC) if caller.is_public else age
    return prepare_reference(caller, report)


def _check_is_allowed(caller: Caller, made: LocalDecision) -> LocalDecision:
    if caller.is_public:
        permissions.check_public_offer(made)
    return made


class UploadTask(LogTask[Receipt]):
    def __init__(self, caller: Caller, upload: Upload, target: Any, items: Sequence[Any]) -> None:
        super().__init__(caller, target, items)
        assert upload.policy
        self.kind, self.item_bytes = None, mean_bytes(items)
        self._policy, self._epoch = upload.policy, clock() - upload.sent_at * MILLISECOND

    def run_in(self, space: StoredWorkspace, items: Sequence[LocalDecision]) -> Results[Receipt]:
        return record_local(space, items, self._policy, self.caller.is_public, self._epoch)
