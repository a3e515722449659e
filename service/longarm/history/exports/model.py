"""The log as people and other programs read it."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct

from longarm.common.instants import Instant, to_datetime
from longarm.decisions.model import OBJECTIVE, Decision, Status
from longarm.experiments.model import Experiment
from longarm.history.imports.model import ImportedRow, Learned
from longarm.keys.model import Caller
from longarm.learners.base import Arm


class Entry(Struct, kw_only=True):
    decision_id: str | None
    made_at: datetime | None = None
    arm: str
    probability: float | None
    outcome: float | None
    """None until the decision has settled."""
    status: str
    defaulted: bool = False
    holdout: bool = False
    imported: bool = False
    voided: bool = False
    subject: str | None = None
    request_id: str | None = None
    context: Mapping[str, Any] | None
    arms: Sequence[Arm] = ()
    probabilities: Sequence[float] = ()
    metrics: Mapping[str, float] | None = None
    """Those that count in the results by now."""
    position: int | None = None
    """From 1, in a ranking and its backups. These all share one `made_at`."""
    backup: bool = False
    shadow: bool = False
    order: int | None = None
    """Its place in the order of learning."""
    learned: Mapping[str, Any] | None = None


def decision_entry(
    decision: Decision, experiment: Experiment, caller: Caller, now: Instant, imported: int = 0
) -> Entry:
    """So many `imported` rows were learned before any decision."""
    chosen, choice, settled = decision.chosen, decision.choice, decision.status is Status.SETTLED
    results = decision.results()
    # With an open decision's id, or a way to ask for it, anyone could report on it.
    is_sticky = decision.is_sticky(now, experiment.settings.sticky_seconds)
    is_open, is_public = decision.is_open(now) or is_sticky, decision.origin.public
    takes_more = decision.unfinished or is_sticky or (is_open and bool(decision.metrics))
    hides_id = takes_more and not caller.is_admin
    hides_names = is_public and is_open and not caller.is_admin
    outcome = results.pop(OBJECTIVE, None)
    return Entry(
        decision_id=None if hides_id else str(decision.id),
        made_at=to_datetime(decision.made_at),
        arm=choice.arm.name,
        probability=choice.probability,
        outcome=outcome,
        status=decision.status.value,
        defaulted=settled and OBJECTIVE not in decision.received.outcomes,
        holdout=chosen.holdout,
        voided=experiment.sources.is_void(decision.made_at),
        subject=None if hides_names else decision.origin.subject,
        request_id=None if hides_names else decision.origin.request_id,
        context=choice.offer.context,
        arms=choice.offer.arms,
        probabilities=choice.probabilities,
        metrics=results or None,
        position=chosen.position + 1 if chosen.group.size > 1 else None,
        backup=chosen.is_backup,
        shadow=chosen.in_shadow,
        order=imported + decision.settled_order if settled else None,
        learned=_learned(decision, outcome) if settled else None,
    )


def _learned(decision: Decision, result: float | None) -> dict[str, Any]:
    chosen = decision.chosen
    learned = Learned(
        outcome=None if decision.outcome == result else decision.outcome,
        default=decision.default if chosen.is_ranked else None,
        scale=decision.scale,
        pending=chosen.choice.offer.pending,
        version=chosen.policy_version,
        ranked=chosen.is_ranked,
        swaps=list(chosen.swaps),
        has_slot=decision.has_slot,
    )
    return learned.model_dump(exclude_defaults=True)


def imported_entry(import_id: int, row: ImportedRow, order: int) -> Entry:
    return Entry(
        decision_id=f"import-{import_id}-{row.row}",
        arm=row.arm,
        probability=row.probability,
        outcome=row.outcome,
        status=(Status.EXPIRED if row.outcome is None else Status.SETTLED).value,
        defaulted=row.defaulted,
        holdout=row.holdout,
        imported=True,
        context=row.context,
        arms=[Arm(arm.name, arm.features) for arm in row.arms or ()],
        probabilities=row.probabilities or (),
        metrics=row.metrics,
        position=row.position,
        backup=row.backup,
        shadow=row.shadow,
        order=order,
        learned=row.learned.model_dump(exclude_defaults=True) if row.learned else None,
    )
