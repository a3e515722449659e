"""Checking randomised reports, and logging each as a decision whose arm nobody knows."""

from collections.abc import Sequence
from functools import cache, partial
from hashlib import blake2b
from typing import Any, NamedTuple

from longarm.common.errors import (
    InvalidRequestError,
    RequestIdReusedError,
    WindowClosedError,
)
from longarm.common.instants import Instant
from longarm.decisions import moving
from longarm.decisions.batches import Results, each
from longarm.decisions.lifecycle import Transition
from longarm.decisions.model import NOTHING, RandomisedReport, SeenRequest
from longarm.decisions.questions import Choices
from longarm.decisions.recording import Origins, record
from longarm.decisions.schemas import ACCEPTED, DUPLICATE, Receipt
from longarm.decisions.storage.workspaces import StoredWorkspace
from longarm.decisions.tasks import LogTask, run_batch
from longarm.decisions.workspace import Workspace
from longarm.experiments.candidates import ArmSet, Candidates
from longarm.keys.model import Caller
from longarm.learners.offers import Arm
from longarm.local_decisions.private.making import check_has_private_context
from longarm.local_decisions.private.schemas import PrivateReport
from longarm.local_decisions.private.versions import read_version
from longarm.private_context.subset_selection import SubsetSelection
from longarm.runtime.engine import Engine

_UNKNOWN_ARM = Candidates.of(ArmSet.of([Arm("")]))


class _Checked(NamedTuple):
    digest: bytes
    report: RandomisedReport
    expires_at: Instant


async def receive_reports(
    engine: Engine, caller: Caller, reports: Sequence[Any]
) -> Results[Receipt]:
    """Each is a `PrivateReport`, or has been refused already."""

    def reachable(report: PrivateReport) -> PrivateReport:
        caller.check_reach(report["experiment"])
        return report

    return await run_batch(engine, partial(_Recording, caller), each(reachable, reports))


class _Recording(LogTask[Receipt]):
    def run_in(self, space: StoredWorkspace, items: Sequence[PrivateReport]) -> Results[Receipt]:
        return record_reports(space, items, self.caller.is_public)


def record_reports(
    space: Workspace, reports: Sequence[PrivateReport], public: bool
) -> Results[Receipt]:
    experiment, seen = space.experiment, space.rows.requests
    privacy = experiment.settings.privacy
    space.rows.load_requests([one["report_id"] for one in reports])
    table_of = cache(partial(read_version, experiment))
    new: dict[str, _Checked] = {}

    def check(report: PrivateReport) -> Receipt:
        check_has_private_context(experiment)
        id_, text = report["report_id"], f"{report['version']} {report['symbols']}"
        digest = blake2b(text.encode(), digest_size=16).digest()
        if earlier := new.get(id_) or seen.get((id_, False)) or seen.get((id_, True)):
            if earlier.digest != digest:
                raise RequestIdReusedError("report_id: it was first sent with another body")
            return DUPLICATE
        table, expires_at = table_of(report["version"])
        if space.now >= expires_at:
            raise WindowClosedError("version: its table has expired")
        assert privacy
        mechanism = SubsetSelection(privacy.epsilon, privacy.cells, len(table.arms))
        subset = _packed(report["symbols"], mechanism)
        new[id_] = _Checked(digest, RandomisedReport(table, subset), expires_at)
        return ACCEPTED

    results = each(check, reports)
    if new:
        _log(space, new, public)
    return results


def _packed(symbols: str, mechanism: SubsetSelection) -> bytes:
    """A report that passes is one that an honest device could have sent, whatever it held."""
    if len(symbols) != mechanism.symbols or symbols.count("1") != mechanism.size:
        raise InvalidRequestError(
            f"symbols: with this table it must have {mechanism.symbols} characters, of which "
            f"{mechanism.size} are 1"
        )
    padded = symbols + "0" * (-len(symbols) % 8)
    return int(padded, 2).to_bytes(len(padded) // 8)


def _log(space: Workspace, reports: dict[str, _Checked], public: bool) -> None:
    count, state = len(reports), space.experiment.state
    row = _UNKNOWN_ARM, None, [1.0], 0, False, False, False, None
    choices = Choices.one_each(*([value] * count for value in row))
    decisions = record(space, choices, Origins(public, 0, [None] * count, [0] * count))
    seen = []
    for decision, (id_, checked) in zip(decisions, reports.items(), strict=True):
        decision.choice.local_id, decision.choice.randomised = id_, checked.report
        # Retention then keeps its id for as long as it could be sent again.
        moving.move(space, decision, Transition("settled", NOTHING, checked.expires_at))
        seen.append(SeenRequest(id_, public, decision.serial, checked.digest))
    space.rows.add_requests(seen)
    state.feedback, state.last_feedback_at = state.feedback + count, space.now
    space.experiment.traffic.unanswered = 0
