"""Deciding on the device, so that no request holds the context, the arm or the subject."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from longarm_client._acting import fall_back
from longarm_client._bodies import PRIVATE_PREFIX
from longarm_client._decision import Decision
from longarm_client._errors import UnavailableError, WindowClosedError, invalid
from longarm_client._outages import Outages
from longarm_client._private.arm_table import ArmTable
from longarm_client._private.arm_tables import ArmTables
from longarm_client._private.declared import places_of
from longarm_client._private.noise import Privacy, SubsetNoise
from longarm_client._private.reporting import ABSENT, PrivateDecision, Reporting, budget_is_spent
from longarm_client._private.store import Store
from longarm_client._process import PerProcess
from longarm_client._steps import Steps, locally, new_id
from longarm_client._values import as_subject, copied
from longarm_client.types import Arms, Id, PrivateStatus


@dataclass(frozen=True)
class _ReportMaker:
    """Turns an outcome into the body of a decision's one report."""

    noise: SubsetNoise
    pair: int
    """The number of the decision's cell and arm."""
    other_fields: Mapping[str, str]

    def apply(self, outcome: object) -> str:
        return json.dumps({**self.other_fields, "symbols": self.noise.apply(self.pair, outcome)})


class OnDevice(Reporting):
    """A decision is made as a draw: a JSON object that the store keeps in place of an answer."""

    def __init__(
        self,
        privacy: Privacy,
        budget: float | None,
        store: Store,
        outages: PerProcess[Outages],
        tables: ArmTables,
    ) -> None:
        super().__init__(privacy, budget, store, outages)
        self._tables = tables

    def act(
        self,
        experiment: str,
        *,
        context: Mapping[str, Any] | None = None,
        arms: Arms | None = None,
        subject: Id | None = None,
        report_after: float | None = None,
        default: float | None = None,
        fallback: str | None = None,
    ) -> Steps[Decision]:
        subject = as_subject(subject)
        self._check_schedule(report_after, default)
        if arms is not None:
            raise invalid("arms: with a private context, every device has the experiment's own")
        places = places_of(context, self._privacy.context or {})
        try:
            table = yield from self._tables.get(experiment)
        except UnavailableError as error:
            return fall_back(experiment, fallback, error)
        slot = self._slot(experiment, subject, report_after)
        if slot and subject and (draw := (yield from locally(self._store.open_answer, slot))):
            return self._decision(draw, table, slot, report_after)
        if not (yield from self._charge(subject, 1)):
            return fall_back(experiment, fallback, budget_is_spent())
        draw = _new_draw(experiment, table, table.cell(places))
        decision = self._decision(draw, table, slot, report_after)
        yield from self._remember(decision, draw, default)
        return decision

    def recall(self, experiment: str, subject: Id) -> Steps[Decision | None]:
        slot = self._slot(experiment, as_subject(subject), report_after=0)
        if not (slot and (draw := (yield from locally(self._store.open_answer, slot)))):
            return None
        table = yield from locally(self._tables.known, experiment)
        return self._decision(draw, table, slot, report_after=0)

    def feedback(
        self, decision: Decision, *, reward: float = ABSENT, loss: float = ABSENT
    ) -> Steps[PrivateStatus]:
        # The server does not know when the decision was made, so the window is kept here.
        is_unscheduled = isinstance(decision, PrivateDecision) and decision._ticket.due is None
        if is_unscheduled and decision.expires_at and decision.expires_at <= datetime.now(UTC):
            raise WindowClosedError("the decision's window has closed", "window_closed")
        return (yield from super().feedback(decision, reward=reward, loss=loss))

    def close(self) -> None:
        self._tables.close()

    def _decision(
        self, draw: Any, table: ArmTable | None, slot: str | None, report_after: float | None
    ) -> PrivateDecision:
        arms, cell, place = draw["arms"], draw["cell"], draw["place"]
        noise = SubsetNoise(self._privacy, draw["symbols"], draw["subset_size"])
        maker = _ReportMaker(noise, cell * len(arms) + place, draw["fields"])
        arm, payload = arms[place], None
        if table:
            # While their own arm is paused, a subject sees another and keeps their one report. A
            # new decision would tell the server which arm they had had.
            weights = table.weights[cell]
            shown = table.arms.index(arm) if arm in table.arms else weights.index(max(weights))
            # All are copied, so that the time that this takes does not depend on the arm.
            arm, payload = table.arms[shown], copied(table.payloads)[shown]
        return PrivateDecision(
            arm=arm,
            decision_id=draw["fields"]["report_id"],
            payload=payload,
            probability=draw["probability"],
            expires_at=datetime.fromtimestamp(draw["expires"], UTC),
            objective=draw["objective"],
            privacy=self._privacy.as_json(),
            _ticket=self._ticket(maker, slot, report_after),
        )


def _new_draw(experiment: str, table: ArmTable, cell: int) -> dict[str, Any]:
    place, report_id = table.draw(cell), PRIVATE_PREFIX + new_id()
    return {
        "fields": {"experiment": experiment, "report_id": report_id, "version": table.version},
        "arms": table.arms,
        "symbols": table.symbols,
        "subset_size": table.subset_size,
        "objective": table.objective,
        "expires": time.time() + table.window_seconds,
        "cell": cell,
        "place": place,
        "probability": table.weights[cell][place] / sum(table.weights[cell]),
    }
