"""One row of an export, made from a decision or from an imported row."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct

from longarm.common.instants import Instant, to_datetime
from longarm.decisions.ids import ids_of
from longarm.decisions.model import OBJECTIVE, UNFINISHED, Decision, RandomisedReport
from longarm.experiments.model import Experiment
from longarm.history.imports.model import ImportedRow, Learned
from longarm.keys.model import Caller
from longarm.learners.offers import Arm


class ExportRow(Struct, kw_only=True):
    decision_id: str | None
    made_at: datetime | None = None
    arm: str | None
    """None where the context is private."""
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
    """The metrics that count in the results by now."""
    position: int | None = None
    """The place in a ranking and its backups, from 1. These all share one `made_at`."""
    backup: bool = False
    shadow: bool = False
    order: int | None = None
    """The decision's place in the order of learning."""
    learned: float | None = None
    """The outcome as the learner got it, before any late feedback."""
    learning: Mapping[str, Any] | None = None
    """The other fields of `Learned`, which an import needs in order to teach a learner the same. If
    the context is private, the randomised report and its table.
    """
    so_far: float | None = None
    """The outcome received so far for a decision that is still pending."""
    sample_rate: float | None = None
    metric_sample_rates: Mapping[str, float] | None = None


def export_decision(
    decision: Decision, experiment: Experiment, caller: Caller, now: Instant, imported: int = 0
) -> ExportRow:
    """`imported` is the number of imported rows, which were learned before any decision."""
    if decision.choice.randomised:
        return _export_randomised(decision, decision.choice.randomised, experiment)
    choice, received, settled = decision.choice, decision.received, decision.status == "settled"
    results = decision.results(received)
    # Anyone who had an open decision's id, or could ask for it, could send feedback for it.
    is_sticky = decision.is_sticky(now, experiment.settings.sticky_seconds)
    is_open = decision.is_open(now) or is_sticky
    has_room = bool(choice.metrics) or OBJECTIVE not in results
    takes_more = decision.status in UNFINISHED or is_sticky or (is_open and has_room)
    hides_id = takes_more and not caller.is_admin
    hides_names = choice.public and is_open and not caller.is_admin
    outcome = results.pop(OBJECTIVE, None)
    learned = _learned(decision) if settled else None
    return ExportRow(
        decision_id=None if hides_id else ids_of(experiment.log, [decision])[0],
        made_at=to_datetime(decision.made_at),
        arm=decision.arm,
        probability=decision.probability,
        outcome=outcome,
        status=decision.status,
        defaulted=outcome is not None and OBJECTIVE not in received.outcomes,
        holdout=choice.holdout,
        voided=experiment.sources.is_void(decision.made_at, decision.serial),
        subject=None if hides_names else decision.subject,
        request_id=None if hides_names else choice.request_id,
        context=choice.context,
        arms=decision.candidates.arms,
        probabilities=choice.probabilities,
        metrics=results or None,
        position=decision.position + 1 if decision.group.size > 1 else None,
        backup=decision.is_backup,
        shadow=choice.agreement is not None,
        order=imported + decision.settled_order if settled else None,
        learned=learned.outcome if learned else None,
        learning=_besides_outcome(learned),
        so_far=received.outcomes.get(OBJECTIVE) if decision.status == "pending" else None,
        sample_rate=received.rates.get(OBJECTIVE),
        metric_sample_rates={name: rate for name, rate in received.rates.items() if name} or None,
    )


def _export_randomised(
    decision: Decision, report: RandomisedReport, experiment: Experiment
) -> ExportRow:
    table = report.table
    bits = "".join(f"{byte:08b}" for byte in report.subset)[: 2 * len(table.weight_bytes)]
    return ExportRow(
        decision_id=decision.choice.local_id,
        made_at=to_datetime(decision.made_at),
        arm=None,
        probability=None,
        outcome=None,
        status=decision.status,
        voided=experiment.sources.is_void(decision.made_at, decision.serial),
        context=None,
        arms=[Arm(name) for name in table.arms],
        order=decision.settled_order,
        learning={"symbols": bits, "weights": table.weights, "centre": table.centre},
    )


def _learned(decision: Decision) -> Learned:
    choice, received = decision.choice, decision.received.with_stand_ins or decision.received
    at_settling = received.outcomes if received.at_settling is None else received.at_settling
    delivery = decision.received.delivery
    return Learned(
        outcome=at_settling.get(OBJECTIVE, choice.default or 0.0),
        default=choice.default if decision.is_ranked else None,
        scale=received.scale,
        pending=choice.pending,
        version=choice.policy_version,
        ranked=decision.is_ranked,
        swaps=list(choice.swaps),
        has_slot=bool(choice.slot),
        taught=not choice.repeats_offer,
        delivery=delivery,
        serial=decision.serial if delivery else 0,
        draw=choice.draw if delivery else None,
    )


def _besides_outcome(learned: Learned | None) -> dict[str, Any] | None:
    return learned.model_dump(exclude_defaults=True, exclude={"outcome"}) if learned else None


def export_imported(import_id: int, row: ImportedRow, order: int) -> ExportRow:
    taught = row.learned.outcome if row.learned else None
    return ExportRow(
        decision_id=f"import-{import_id}-{row.row}",
        arm=row.arm,
        probability=row.probability,
        outcome=row.outcome,
        status="expired" if row.outcome is None else "settled",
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
        learned=row.outcome if taught is None else taught,
        learning=_besides_outcome(row.learned),
        sample_rate=row.sample_rate,
        metric_sample_rates=row.metric_sample_rates,
    )
