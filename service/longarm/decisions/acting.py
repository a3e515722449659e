"""`/act`: answers with an earlier decision where a request names one, or else makes a new one."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from msgspec import json

from longarm.common.errors import InvalidRequestError, RefusalError, RequestIdReusedError
from longarm.decisions import counting, moving, permissions, subjects
from longarm.decisions.answers import answers, largest_answer
from longarm.decisions.batches import Results
from longarm.decisions.choosing import asks_for_one, choose
from longarm.decisions.model import Decision, SeenRequest
from longarm.decisions.preparing import Act, ResponseBudget
from longarm.decisions.questions import ChoiceRequests, RequestShape
from longarm.decisions.recording import Origins, record
from longarm.decisions.retries import load_requests, seen_request
from longarm.decisions.schemas import ActAnswer
from longarm.decisions.strategies import strategy
from longarm.decisions.subjects import Visit
from longarm.decisions.workspace import Workspace
from longarm.experiments.arms import check_vectors, vector_length
from longarm.experiments.model import Experiment
from longarm.experiments.privacy import CONTEXT_IS_PRIVATE
from longarm.keys.model import Caller
from longarm.learners.base import UnsuitableError

_OFFER_FIELDS = frozenset({"arms", "count", "backups", "baseline", "implied_baseline"})
_ANSWER_FIELDS = frozenset({"count", "backups", "distribution"})


def act(
    space: Workspace, requests: Sequence[Act], caller: Caller, prefetches: bool = False
) -> Results[ActAnswer]:
    """Answer one experiment's requests, with the same results as if they had come one by one.

    With `prefetches`, a deferred decision can be activated at any time, even after its window.
    """
    if space.experiment.settings.has_private_context:
        return [InvalidRequestError(CONTEXT_IS_PRIVATE)] * len(requests)
    fields, bounded, public = set[str]().union(*requests), len(requests) > 1, caller.is_public
    if "request_id" in fields:
        load_requests(space, _present(requests, "request_id"), bounded)
    if "subject" in fields:
        named = _present(requests, "subject") + _present(requests, "previous_subject")
        subjects.load_subjects(space, named, public, bounded)
    results: Results[ActAnswer] = []
    for run in _independent_runs(space, requests, fields, public):
        results += _Acts(space, run, fields, caller, prefetches).answer()
    return results


def _present(requests: Sequence[Any], field: str) -> list[Any]:
    return [value for request in requests if (value := request.get(field))]


def _independent_runs(
    space: Workspace, requests: Sequence[Act], fields: set[str], public: bool
) -> Iterator[Sequence[Act]]:
    """Split the requests into runs, in which no request depends on an earlier request's effect.

    The caller must finish each run before it asks for the next, since a login changes which subject
    an id stands for.
    """
    start = 0
    if len(requests) > 1 and not fields.isdisjoint(("request_id", "subject")):
        rows, claimed = space.rows, set[str | bytes]()
        for at, request in enumerate(requests):
            ids = [one for one in (request.get("subject"), request.get("previous_subject")) if one]
            first_ids = subjects.first_ids(space, ids, public) if rows.aliases else ids
            claims: list[str | bytes] = [*first_ids]
            if request_id := request.get("request_id"):
                claims.append(request_id.encode())
            # Serving a deferred decision activates it, which can teach the learner.
            earlier = rows.subjects[first_ids[0]] if ids else ()
            may_teach = earlier and any(one.status == "deferred" for one in earlier)
            if at > start and (may_teach or not claimed.isdisjoint(claims)):
                yield requests[start:at]
                start, claimed = at, {*subjects.first_ids(space, ids, public)}
            claimed.update(claims)
    yield requests[start:]


class _Acts:
    """One experiment's requests, answered in steps that each work on all of them.

    A step is skipped where no request has the fields that it deals with.
    """

    def __init__(
        self,
        space: Workspace,
        requests: Sequence[Act],
        fields: set[str],
        caller: Caller,
        prefetches: bool,
    ) -> None:
        self.space, self.experiment = space, space.experiment
        self.requests, self.fields = requests, fields
        self.caller, self.public, self.prefetches = caller, caller.is_public, prefetches
        catalog, count = self.experiment.catalog, len(requests)
        self.candidates = [catalog.all_active] * count
        self.shapes = [RequestShape(caps=catalog.caps(None))] * count
        self.visits: list[Visit | None] = [None] * count
        self.results: list[Any] = [None] * count
        """For each request, its refusal or the first decision of its answer."""
        self.open: Sequence[int] = range(count)
        """The indexes of the requests that have no result yet."""

    def answer(self) -> Results[ActAnswer]:
        fields, catalog = self.fields, self.experiment.catalog
        if catalog.payload_bytes > ResponseBudget.NEGLIGIBLE or not fields.isdisjoint(
            _ANSWER_FIELDS
        ):
            self._step(self._take_budget)
        if "request_id" in fields:
            self._step(self._find_retry)
        is_plain = catalog.active.arms and not self.experiment.settings.needs_baseline
        if not (is_plain and fields.isdisjoint(_OFFER_FIELDS)):
            self._step(self._read_offer)
        if "deferred" in fields and self.public:
            self._step(self._check_may_defer)
        if "subject" in fields:
            self._step(self._find_subject)
        if self.open:
            self._decide_all()
        found = answers(self.space, self.requests, self.results, fields)
        if "repeated" in fields:
            self._mark_repeats(found)
        return found

    def _mark_repeats(self, found: Results[ActAnswer]) -> None:
        new = set(self.open)
        for at, (request, answer) in enumerate(zip(self.requests, found, strict=True)):
            if request.get("repeated") and not isinstance(answer, RefusalError):
                answer["repeated"] = at not in new

    def _step(self, step: Callable[[int, Act], Decision | None]) -> None:
        """Run a step on each open request. A request is closed once a step answers or
        refuses it.
        """
        requests, results = self.requests, self.results
        for at in self.open:
            try:
                results[at] = step(at, requests[at])
            except RefusalError as refusal:
                results[at] = refusal.with_traceback(None)
        self.open = [at for at in self.open if results[at] is None]

    def _take_budget(self, at: int, request: Act, earlier: Decision | None = None) -> None:
        """Charge the largest answer that this request could get to its batch's limit on size."""
        if budget := request.get("budget"):
            budget.take(request, largest_answer(self.space, request, earlier))

    def _find_retry(self, at: int, request: Act) -> Decision | None:
        request_id = request.get("request_id")
        if not (request_id and (seen := seen_request(self.space, request_id, self.public))):
            return None
        if seen.digest not in (request["digest"], b""):
            raise RequestIdReusedError("request_id: it was first sent with another body")
        return self.space.rows.decisions.get(seen.serial)

    def _read_offer(self, at: int, request: Act) -> None:
        """Work out the request's candidates, positions, backups and baseline."""
        catalog, arms = self.experiment.catalog, request.get("arms")
        self.candidates[at] = catalog.candidates(arms)
        baseline = request.get("baseline") or request.get("implied_baseline") or ()
        self.shapes[at] = shape = RequestShape(
            request.get("count") or 1,
            request.get("backups") or 0,
            [baseline] if isinstance(baseline, str) else baseline,
            request.get("slots", ()),
            catalog.caps(arms),
        )
        _check_shape(self.experiment, request, shape)

    def _check_may_defer(self, at: int, request: Act) -> None:
        if request.get("deferred"):
            permissions.check_may_take_back(self.caller, self.experiment.settings, "deferred")

    def _find_subject(self, at: int, request: Act) -> Decision | None:
        """Identify the request's subject, and return their earlier decision if it still holds."""
        space, public = self.space, self.public
        if not (subject := request.get("subject")):
            return None
        if previous := request.get("previous_subject"):
            visit = subjects.identify(space, subject, previous, public)
        else:
            subject = subjects.first_ids(space, [subject], public)[0]
            visit = Visit(subject, space.rows.subjects[subject])
        self.visits[at] = visit
        arms, shape = self.candidates[at].arms, self.shapes[at]
        if not (
            visit.earlier
            and (kept := subjects.decision_to_repeat(space, visit, arms, shape, public))
        ):
            return None
        if kept.choice.payload or kept.choice.group:
            self._take_budget(at, request, kept)
        if (kept.status == "deferred" or kept.choice.group) and not request.get("deferred"):
            moving.activate(space, moving.ranking_of(space, kept))
        subjects.note_served(space, visit, kept)
        self._remember([at], [kept])
        return kept

    def _check_arms(self, at: int, request: Act) -> None:
        learner = self.space.learning().policy.learner
        if request.get("arms") is not None:
            arms, state = self.candidates[at].arms, self.experiment.state
            try:
                learner.check(arms)
            except UnsuitableError as error:
                raise InvalidRequestError(f"arms: {error}") from None
            check_vectors(arms, state.vector_length)
            state.vector_length = vector_length(arms, state.vector_length)

    def _decide_all(self) -> None:
        try:
            self.space.learning()
        except RefusalError as refusal:
            self.results = [refusal if one is None else one for one in self.results]
            return
        if "arms" in self.fields:
            self._step(self._check_arms)
        if self.fields.isdisjoint(_OFFER_FIELDS):
            self._decide(self.open)
        else:
            for _, rows in groupby(self.open, lambda at: asks_for_one(self.shapes[at])):
                self._decide(list(rows))

    def _decide(self, rows: Sequence[int]) -> None:
        """Make and record a new decision for each of the requests at these indexes."""
        space, experiment = self.space, self.experiment
        requests, visits = _at(self.requests, rows), _at(self.visits, rows)
        shapes = _at(self.shapes, rows)

        def column(field: str) -> list[Any] | None:
            return [one.get(field) or None for one in requests] if field in self.fields else None

        deferred, nothing = column("deferred"), [None] * len(rows)
        first_draw, steps = experiment.state.draws, np.arange(len(rows))
        pending = steps
        if deferred or "count" in self.fields:
            pairs = zip(shapes, deferred or nothing, strict=True)
            pending = np.cumsum([0, *(0 if waits else one.positions for one, waits in pairs)])[:-1]
        wanted = ChoiceRequests(
            _at(self.candidates, rows),
            column("context") or nothing,
            [visit and visit.subject for visit in visits],
            shapes,
            pending + experiment.traffic.pending,
            steps + first_draw,
        )
        learning = space.learning()
        learning.release()
        spread = strategy(experiment, learning, space.find)
        choices = choose(experiment, learning.policy, spread, wanted)
        origins = Origins(
            self.public,
            learning.policy.updates,
            visits,
            wanted.pending.tolist(),
            deferred,
            self.prefetches,
            column("request_id"),
        )
        made = record(space, choices, origins)
        state = experiment.state
        state.requests_with_arms = _streak(state.requests_with_arms, column("arms"))
        baselines = None if self.fields.isdisjoint(_OFFER_FIELDS) else [s.baseline for s in shapes]
        state.requests_with_baseline = _streak(state.requests_with_baseline, baselines)
        for at, decision in zip(rows, made, strict=True):
            self.results[at] = decision
        if "arms" in self.fields:
            for request, decision in zip(requests, made, strict=True):
                _keep_payloads(request, space.rows.group(decision))
        self._remember(rows, made)

    def _remember(self, rows: Sequence[int], decisions: Sequence[Decision]) -> None:
        """Store these requests' ids and logins, now that they can no longer be refused."""
        space, public = self.space, self.public
        if "request_id" in self.fields:
            pairs = zip(_at(self.requests, rows), decisions, strict=True)
            space.rows.add_requests(
                [
                    SeenRequest(request_id, public, decision.serial, request["digest"])
                    for request, decision in pairs
                    if (request_id := request.get("request_id"))
                ]
            )
        if "subject" in self.fields:
            visits = [visit for visit in _at(self.visits, rows) if visit]
            counting.count_subjects(self.experiment, [visit.subject for visit in visits])
            for visit in visits:
                if visit.new_alias:
                    subjects.add_alias(space, visit.new_alias, visit.subject, public)


def _at(column: Sequence[Any], rows: Sequence[int]) -> Sequence[Any]:
    return column if len(rows) == len(column) else [column[at] for at in rows]


def _streak(before: int, column: Sequence[Any] | None) -> int:
    """How many requests in a row have had a field, given its values in the latest batch."""
    if column is None:
        return 0
    misses = (count for count, value in enumerate(reversed(column)) if not value)
    return next(misses, before + len(column))


def _check_shape(experiment: Experiment, request: Act, shape: RequestShape) -> None:
    settings, arms = experiment.settings, request.get("arms")
    if settings.privacy and shape.positions + shape.backups > 1:
        raise InvalidRequestError(
            f"{'backups' if shape.backups else 'count'}: this experiment is private, and which of "
            "several arms get a report would show what happened"
        )
    if not shape.baseline:
        if settings.needs_baseline:
            who = "everyone gets it in shadow" if settings.shadow else "the holdout gets it"
            raise InvalidRequestError(f"baseline: required, since {who}")
        return
    is_offered = {arm.name for arm in arms}.__contains__ if arms else experiment.catalog.has
    for name in shape.baseline:
        if not is_offered(name):
            whose = "request's" if arms else "experiment's"
            raise InvalidRequestError(f"baseline: {name!r} is not among the {whose} arms")


def _keep_payloads(request: Act, group: Sequence[Decision]) -> None:
    """Keep the payload that a request sent for its chosen arm, so that a retry gets it too."""
    payloads = {arm.name: arm.payload for arm in request.get("arms") or ()}
    for decision in group:
        if (payload := payloads.get(decision.arm)) is not None:
            decision.choice.payload = json.encode(payload).decode()
