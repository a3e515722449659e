"""`/feedback` and `/activate`, for the decisions of one experiment."""

from collections.abc import Sequence
from typing import Any

from msgspec import structs

from longarm.common.errors import (
    DecisionNotFoundError,
    FeedbackConflictError,
    InvalidRequestError,
    RefusalError,
    WindowClosedError,
)
from longarm.common.instants import SECOND, from_datetime
from longarm.decisions import held, moving, permissions
from longarm.decisions.batches import Results, each
from longarm.decisions.ids import erased_form
from longarm.decisions.lifecycle import Feedback, after_feedback, new_values
from longarm.decisions.model import NOTHING, OBJECTIVE, Decision
from longarm.decisions.preparing import Reference
from longarm.decisions.references import find_decisions, happened_at
from longarm.decisions.schemas import ACCEPTED, DUPLICATE, Receipt
from longarm.decisions.workspace import Workspace
from longarm.keys.model import Caller

_MOST_CLOCK_SKEW = 300 * SECOND


def activate(space: Workspace, references: Sequence[Reference], caller: Caller) -> Results[Receipt]:
    """Mark deferred decisions as shown. A `decision_id` names one, and other ids a ranking."""

    def activate_one(named: tuple[Reference, Decision | None]) -> Receipt:
        reference, decision = named
        if decision is None:
            raise _not_found(reference)
        caller.check_reach(space.experiment.name)
        which = [decision] if "parsed_id" in reference else moving.ranking_of(space, decision)
        return ACCEPTED if moving.activate(space, which) else DUPLICATE

    return each(activate_one, zip(references, find_decisions(space, references), strict=True))


def receive(space: Workspace, requests: Sequence[Reference], caller: Caller) -> Results[Receipt]:
    """Apply a batch of feedback, with the same results as if its items had come one by one."""
    return FeedbackIntake(space, caller).take_all(requests, find_decisions(space, requests))


class FeedbackIntake:
    """Checks one caller's feedback for one experiment, and applies it to the decisions."""

    def __init__(self, space: Workspace, caller: Caller) -> None:
        self._space, self._caller, self._settings = space, caller, space.experiment.settings
        self._bounds, self._privacy = space.experiment.catalog.bounds, self._settings.privacy
        self._wanted = "noised" if self._privacy else self._settings.objective
        unwanted = {"reward", "loss", "scale" if self._privacy else "noised"}
        self._unwanted = unwanted - {self._wanted}
        self._is_limited = caller.is_public or caller.experiments is not None
        self._taken = 0

    def take_all(
        self, requests: Sequence[Reference], decisions: Sequence[Decision | None]
    ) -> Results[Receipt]:
        """Apply each request to its decision, which is None where none was found."""
        space = self._space
        digests = [
            _digest(decision.subject, id_)
            for request, decision in zip(requests, decisions, strict=True)
            if decision and decision.subject
            for id_ in (request.get("feedback_id"), request.get("adjusts"))
            if id_
        ]
        if digests:
            space.rows.load_feedback_targets(digests, bounded=False)

        results: Results[Receipt] = []
        for request, decision in zip(requests, decisions, strict=True):
            try:
                results.append(self._take(request, decision))
            except RefusalError as refusal:
                results.append(refusal.with_traceback(None))
        if self._taken:
            state, space.experiment.traffic.unanswered = space.experiment.state, 0
            state.feedback, state.last_feedback_at = state.feedback + self._taken, space.now
        return results

    def try_out(self, request: Reference, decision: Decision) -> None:
        """Raise the refusal that this feedback would get, if any, without changing anything.

        The feedback must have no `feedback_id` and no `adjusts`.
        """
        feedback = self._read(request)
        if outcomes := new_values(decision, feedback):
            after_feedback(decision, structs.replace(feedback, outcomes=outcomes))

    def _take(self, request: Reference, decision: Decision | None) -> Receipt:
        space = self._space
        if not (decision or held.may_precede_upload(space, request)):
            raise _not_found(request)
        if self._is_limited:
            self._caller.check_reach(space.experiment.name)
            permissions.check_feedback(self._caller, request, self._settings)
        feedback = self._read(request)
        if decision is None:
            return held.hold(space, request, self._caller.is_public)

        has_ids = feedback.adjusts or (feedback.feedback_id and decision.subject)
        if has_ids or decision.choice.erased:
            decision = self._follow_ids(request, decision, feedback)
        if decision and decision.received is not NOTHING:
            feedback.outcomes = new_values(decision, feedback)
        if not (decision and feedback.outcomes):
            return DUPLICATE
        if feedback.happened_at < decision.made_at and _precedes(feedback, decision, request):
            raise DecisionNotFoundError("at: it is before the decision was made")
        try:
            self._apply(decision, feedback)
        except WindowClosedError:
            if request.get("subject") and held.may_precede_upload(space, request):
                return held.hold(space, request, self._caller.is_public)
            raise
        return ACCEPTED

    def _apply(self, decision: Decision, feedback: Feedback) -> None:
        if feedback.adjusts or self._settings.sticky_seconds:
            feedback.counts_late = self._counts_late(decision, feedback)
        moving.move(self._space, decision, after_feedback(decision, feedback))
        self._taken += 1
        if feedback.feedback_id and decision.subject:
            self._note_id(_digest(decision.subject, feedback.feedback_id), decision)
        if decision.choice.stands_for:
            self._credit(decision.choice.stands_for, feedback)

    def _read(self, request: Any) -> Feedback:
        """Check a request against the experiment's settings, and turn it into a `Feedback`."""
        if self._privacy or not self._unwanted.isdisjoint(request):
            self._check_fields(request)
        outcomes = {}
        if "metrics" in request:
            outcomes = dict(request["metrics"])
            for name in outcomes.keys() - self._settings.metrics.keys():
                raise InvalidRequestError(
                    f"metrics.{name}: add it to the experiment's `metrics` first"
                )
        if (value := request.get(self._wanted)) is not None:
            outcomes[OBJECTIVE] = self._privacy.estimate(value) if self._privacy else value
        elif not outcomes or request.get("scale") is not None:
            raise InvalidRequestError(f"{self._wanted}: required")
        happened = arrived = self._space.now - request.get("age", 0)
        if time := request.get("at"):
            if from_datetime(time) > arrived + _MOST_CLOCK_SKEW:
                raise InvalidRequestError("at: it is in the future")
            happened = happened_at(self._space, request)
        return Feedback(
            outcomes,
            happened,
            arrived,
            self._bounds,
            request.get("scale"),
            request.get("feedback_id"),
            request.get("adjusts") is not None,
            request.get("sample_rate") or 1.0,
        )

    def _check_fields(self, request: Any) -> None:
        for name in sorted(self._unwanted, reverse=True):
            if request.get(name) is not None:
                kind = "is private" if self._privacy else f"has the objective {self._wanted!r}"
                raise InvalidRequestError(
                    f"{name}: this experiment {kind}, so send `{self._wanted}`"
                )
        for name in ("metrics", "adjusts", "sample_rate"):
            if self._privacy and request.get(name):
                raise InvalidRequestError(
                    f"{name}: this experiment is private, so it takes one noised report a decision"
                )

    def _follow_ids(
        self, request: Reference, named: Decision, feedback: Feedback
    ) -> Decision | None:
        """Find the decision that feedback with `adjusts` or a `feedback_id` belongs to.

        Returns None if the subject has sent this feedback before.
        """
        decision = named
        if adjusts := request.get("adjusts"):
            found = self._reported_on(named, self._stored_id(named, adjusts))
            # A client key may reach a back end's decision only by that decision's own id.
            if not (
                found and (found is named or found.choice.public or not self._caller.is_public)
            ):
                raise InvalidRequestError(
                    "adjusts: no report of this decision or its subject had that `feedback_id`"
                )
            decision = found
        if feedback.feedback_id is None:
            return decision
        feedback.feedback_id = id_ = self._stored_id(decision, feedback.feedback_id)
        earlier = self._reported_on(decision, id_)
        # One event, such as an order, may be reported to several positions by their own ids.
        alike = decision.group_serials if "parsed_id" in request else [decision.serial]
        if earlier is None or earlier.serial in alike:
            return decision
        if feedback.outcomes.items() <= earlier.received.by_id.get(id_, {}).items():
            return None
        raise FeedbackConflictError("feedback_id: this subject first sent it with another value")

    def _stored_id(self, decision: Decision, id_: str) -> str:
        return erased_form(self._space.experiment, id_) if decision.choice.erased else id_

    def _reported_on(self, decision: Decision, feedback_id: str) -> Decision | None:
        """The decision that has had this `feedback_id`: this one, or another of its subject's."""
        if feedback_id in decision.received.by_id:
            return decision
        if decision.subject is None:
            return None
        rows = self._space.rows
        serial = rows.feedback_targets.get(_digest(decision.subject, feedback_id))
        return None if serial is None else rows.decisions.get(serial)

    def _note_id(self, digest: bytes, decision: Decision) -> None:
        rows = self._space.rows
        if digest not in rows.feedback_targets:
            rows.feedback_targets[digest] = rows.unsaved.feedback_targets[digest] = decision.serial

    def _counts_late(self, decision: Decision, feedback: Feedback) -> bool:
        times = feedback.happened_at, feedback.arrived_at - decision.choice.lag
        return feedback.adjusts or decision.is_sticky(max(times), self._settings.sticky_seconds)

    def _credit(self, serial: int, feedback: Feedback) -> None:
        """Credit a stand-in's feedback to the subject's own decision, as if that had
        been served.
        """
        own = self._space.rows.decisions.get(serial)
        if own is None or (feedback.adjusts and not own.received.with_stand_ins):
            return
        credited = structs.replace(feedback, counts_late=self._counts_late(own, feedback))
        try:
            moving.move(self._space, own, after_feedback(own, credited, is_own=False))
        except WindowClosedError:
            return


def _precedes(feedback: Feedback, decision: Decision, request: Reference) -> bool:
    """Whether the caller's `at` lies before the decision was shown.

    A time in whole seconds may have been truncated, so it gets a second's allowance.
    """
    if not (time := request.get("at")) or feedback.adjusts:
        return False
    stated, precision = from_datetime(time), 1 if time.microsecond else SECOND
    return stated + precision <= decision.shown_at


def _not_found(reference: Reference) -> DecisionNotFoundError:
    if reference.get("subject"):
        return DecisionNotFoundError("subject: they have no decision in this experiment")
    return DecisionNotFoundError()


def _digest(subject: str, feedback_id: str) -> bytes:
    return held.digest_of(f"{subject}\0{feedback_id}")
