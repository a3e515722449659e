"""Acting and reporting with no path on which a true outcome could leave."""

import json
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Protocol

from longarm_client._acting import Requests, fall_back, logger, only, status_of
from longarm_client._batches import send_alone
from longarm_client._bodies import act_body
from longarm_client._decision import Decision, from_answer
from longarm_client._errors import (
    InvalidRequestError,
    LongarmError,
    PrivacyError,
    UnavailableError,
    WindowClosedError,
)
from longarm_client._outages import Outages
from longarm_client._private.batches import batched
from longarm_client._private.noise import Noise, Privacy
from longarm_client._private.store import Key, Noised, Store
from longarm_client._process import PerProcess, this_process
from longarm_client._steps import Call, Steps, locally, new_id, post
from longarm_client._values import as_subject
from longarm_client.types import Arms, Id, PrivateStatus, Status

ABSENT: Any = object()  # None is an outcome like any other: it counts as the middle of the range


class Randomiser(Protocol):
    def apply(self, outcome: object) -> Noised: ...


@dataclass
class _Ticket:
    """The right to one report. It is made locally, before the server has said anything."""

    noise: Randomiser
    issuer: "Reporting"
    slot: str | None
    """Its place in the store. Only sticky and scheduled reports need one."""
    due: float | None
    sent: dict[str, Noised] = field(default_factory=dict)
    process: tuple[int, int] = field(default_factory=this_process)

    def freeze(self, outcome: object) -> Noised:
        # setdefault is atomic, so racing threads cannot release two values under one noise.
        return self.sent.setdefault("noised", self.noise.apply(outcome))


@dataclass(frozen=True, kw_only=True)
class PrivateDecision(Decision):
    _ticket: _Ticket = field(repr=False, compare=False)


class Reporting:
    def __init__(
        self, privacy: Privacy, budget: float | None, store: Store, outages: PerProcess[Outages]
    ) -> None:
        self._privacy = privacy
        self._budget = budget
        self._store = store
        self._outages = outages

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
        body = act_body(experiment, context=context, arms=arms, subject=subject)
        ticket = self._issue(experiment, subject, report_after)
        if not (yield from self._charge(subject, 1)):
            if known := (yield from self._stored(ticket)):
                return known
            return fall_back(experiment, fallback, budget_is_spent())
        try:
            answer = only((yield from self._outages.get().act(send_alone, [body], [fallback])))
            decision = _with_ticket(answer, ticket)
            self._privacy.check(experiment, decision.privacy)
        except LongarmError as error:
            yield from self._charge(subject, -1)
            if isinstance(error, UnavailableError):
                return fall_back(experiment, fallback, error)
            raise
        if not (yield from self._remember(decision, answer, default)):
            yield from self._charge(subject, -1)
        return decision

    def recall(self, experiment: str, subject: Id) -> Steps[Decision | None]:
        return self._stored(self._issue(experiment, as_subject(subject), report_after=0))

    def feedback(
        self, decision: Decision, *, reward: float = ABSENT, loss: float = ABSENT
    ) -> Steps[PrivateStatus]:
        if (reward is ABSENT) == (loss is ABSENT):
            raise TypeError("give either `reward` or `loss`")
        named, outcome = ("loss", loss) if reward is ABSENT else ("reward", reward)
        if isinstance(decision, Decision) and decision.is_fallback:
            return "ignored"
        ticket, decision_id = self._ticket_of(decision), str(decision.decision_id)
        if decision.objective not in (None, named):
            wrong = f"{named}: this experiment's objective is `{decision.objective}`"
            raise InvalidRequestError(wrong, "invalid_request")
        if ticket.slot is None:
            return (yield from report(decision_id, ticket.freeze(outcome)))
        key = Key(ticket.slot, decision_id)
        if ticket.due is not None:
            in_time = yield from locally(self._store.revise, key, ticket.noise.apply(outcome))
            return "scheduled" if in_time else "ignored"
        noised = yield from locally(self._store.seal, key, ticket.freeze(outcome))
        if noised is None:
            raise WindowClosedError("the decision's window has closed", "window_closed")
        return (yield from report(decision_id, noised))

    def act_batch(self, requests: Requests) -> Steps[list[Decision | LongarmError]]:
        return batched(self.act(**request) for request in requests)

    def feedback_batch(self, requests: Requests) -> Steps[list[PrivateStatus | LongarmError]]:
        return batched(self.feedback(**request) for request in requests)

    def close(self) -> None:
        """Stop any work in the background."""

    def _ticket_of(self, decision: Decision) -> _Ticket:
        if not isinstance(decision, PrivateDecision) or decision._ticket.issuer is not self:
            raise PrivacyError("give the decision that this client's `act` returned", "no_handle")
        if decision._ticket.process != this_process():
            shared = "this decision was made before a fork, so other processes hold its noise too"
            raise PrivacyError(shared, "no_handle")
        return decision._ticket

    def _check_schedule(self, report_after: float | None, default: float | None) -> None:
        if (report_after is None) != (default is None):
            raise TypeError("give `report_after` and `default` together")
        if report_after is not None and not 0 < report_after < math.inf:
            raise ValueError("`report_after` must be a number of seconds above 0")
        if report_after is not None and not self._store.persists:
            raise ValueError("`report_after` needs a `store`, or a restart would lose reports")

    def _issue(self, experiment: str, subject: str | None, report_after: float | None) -> _Ticket:
        slot = self._slot(experiment, subject, report_after)
        return self._ticket(Noise(self._privacy), slot, report_after)

    def _ticket(self, noise: Randomiser, slot: str | None, report_after: float | None) -> _Ticket:
        """The noise is drawn first, so that how long that takes cannot shift the report's time."""
        due = None if report_after is None else time.time() + report_after
        return _Ticket(noise, self, slot, due)

    def _slot(self, experiment: str, subject: str | None, report_after: float | None) -> str | None:
        if subject is None and report_after is None:
            return None
        settings = self._privacy.as_json().values()
        terms = [self._store.server, experiment, report_after is None, *settings]
        return json.dumps([subject or new_id(), *terms], sort_keys=True)

    def _stored(self, ticket: _Ticket) -> Steps[Decision | None]:
        answer = ticket.slot and (yield from locally(self._store.open_answer, ticket.slot))
        return _with_ticket(answer, ticket) if answer else None

    def _charge(self, subject: str | None, reports: int) -> Steps[bool]:
        if self._budget is None:
            return True
        # In decimals, so that a budget of 0.3 buys three reports at 0.1.
        epsilon, budget = Fraction(str(self._privacy.epsilon)), Fraction(str(self._budget))
        return (yield from locally(self._store.charge, subject or "", reports * epsilon, budget))

    def _remember(self, decision: PrivateDecision, answer: Any, default: object) -> Steps[bool]:
        """False for a sticky decision that was seen before, and so needs no second report."""
        ticket = decision._ticket
        if ticket.slot is None:
            return True
        assert decision.expires_at is not None
        expires = decision.expires_at.timestamp()
        noised = None if ticket.due is None else ticket.noise.apply(default)
        key = Key(ticket.slot, str(decision.decision_id))
        new = yield from locally(self._store.add, key, answer, expires, noised, ticket.due)
        if new and ticket.due is not None and ticket.due >= expires:
            logger.warning("`report_after` ends after the window: the report will be refused")
        return new


def report(decision_id: str, noised: Noised) -> Steps[Status]:
    if isinstance(noised, str):
        call = Call("POST", "/private-report", noised.encode())
    else:
        call = post("/feedback", decision_id=decision_id, noised=noised)
    return only([status_of((yield call))])


def budget_is_spent() -> PrivacyError:
    return PrivacyError("this person's privacy budget is spent", "budget_spent")


def _with_ticket(answer: Any, ticket: _Ticket) -> PrivateDecision:
    return PrivateDecision(**vars(only([from_answer(answer)])), _ticket=ticket)
