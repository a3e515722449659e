"""`Bandit`: the SDK's calls, answered by the service's core without a server."""

import gc
import json
import secrets
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from typing import Any, TypeVar, Unpack

from pydantic import TypeAdapter, ValidationError

from longarm.bandit.workspace import MemoryWorkspace
from longarm.common.errors import InvalidRequestError, RefusalError
from longarm.common.instants import SECOND
from longarm.common.logs import Log
from longarm.common.values import MAX_BATCH, explain
from longarm.decisions import acting, feedback
from longarm.decisions.batches import Checked, Results, each, together
from longarm.decisions.preparing import prepare_act, prepare_reference
from longarm.decisions.schemas import ActAnswer, ActRequest, FeedbackRequest, Receipt
from longarm.experiments.arms import check_vectors, vector_length
from longarm.experiments.candidates import Catalog
from longarm.experiments.consistency import check_new
from longarm.experiments.jobs.model import REPLAYED
from longarm.experiments.model import Experiment
from longarm.experiments.patch import ExperimentPatch, patched
from longarm.experiments.recent_requests import brought_arms
from longarm.experiments.settings import ExperimentSettings
from longarm.experiments.state import State
from longarm.keys.model import ADMIN
from longarm.learners.randomness import seed_from
from longarm.reports.report import reporter_for
from longarm.reports.schemas import Dates
from longarm_client import types
from longarm_client._bodies import act_body, bodies, feedback_body
from longarm_client._decision import Decision, make_decision
from longarm_client._errors import LongarmError, from_problem
from longarm_client._values import copied, encode

T = TypeVar("T")

Requests = Iterable[Mapping[str, Any]]

_NAME = "bandit"
_validate_acts = TypeAdapter(Checked[ActRequest]).validator.validate_python
_validate_feedback = TypeAdapter(Checked[FeedbackRequest]).validator.validate_python


@contextmanager
def _without_collections() -> Iterator[None]:
    """Pause garbage collection during a batch.

    Otherwise the batch's temporary objects would survive a few collections, and so trigger full
    collections that walk the whole log.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Bandit:
    """One experiment in this process. With the same seed and calls it makes the server's choices.

    >>> bandit = Bandit(arms=["a", "b"], seed=5)
    >>> decision = bandit.act(context={"country": "DE"})
    >>> bandit.feedback(decision, reward=12.5)
    'accepted'
    >>> bandit.report()["learned"]
    1

    It can be pickled. It is not safe to call from several threads at once.

    Args:
        clock: Gives the time in seconds since 1970. Windows and stays go by it.
        settings: Any settings of an experiment.
    """

    def __init__(
        self, *, clock: Callable[[], float] = time.time, **settings: Unpack[types.Settings]
    ) -> None:
        with _sdk_errors():
            valid = ExperimentSettings.model_validate(json.loads(encode(settings)))
            if valid.privacy and valid.privacy.context:
                raise InvalidRequestError("privacy.context: it needs devices and a server")
            check_new(valid)
        self._clock = clock
        seed = secrets.token_bytes(32) if valid.seed is None else seed_from(valid.seed)
        experiment = Experiment(Log(1, 1), _NAME, self._now(), seed, valid, Catalog(valid))
        experiment.state = State(vector_length=vector_length(valid.arms, None))
        self._workspace = MemoryWorkspace(experiment)

    def act(self, **request: Any) -> Decision:
        """Choose an arm. This takes the arguments of `Client.act`, without the
        experiment's name.
        """
        return _only(self.act_batch([request]))

    def feedback(self, decision: Decision | str | None = None, **report: Any) -> types.Status:
        """Report an outcome. This takes the arguments of `Client.feedback`."""
        return _only(self.feedback_batch([{"decision": decision, **report}]))

    def activate(self, decision: Decision | str) -> None:
        """Say that a deferred decision was really shown."""
        request = {"decision_id": decision if isinstance(decision, str) else decision.decision_id}
        [result] = self._run(feedback.activate, partial(prepare_reference, ADMIN), [request])
        if isinstance(result, RefusalError):
            raise _as_sdk_error(result)

    @_without_collections()
    def act_batch(self, requests: Requests) -> list[Decision | LongarmError]:
        """`act` for each mapping of its arguments. An item's error is returned, not raised."""
        made = bodies(partial(act_body, _NAME), requests)
        valid = _validated(_validate_acts, made)
        answers = self._run(acting.act, partial(prepare_act, ADMIN, None), valid)
        return _with_errors(made, answers, _as_decision)

    @_without_collections()
    def feedback_batch(self, requests: Requests) -> list[types.Status | LongarmError]:
        """`feedback` for each mapping of its arguments. An item's error is returned, not raised."""
        made = bodies(feedback_body, requests)
        for body in made:
            if type(body) is dict and "decision_id" not in body:
                body["experiment"] = _NAME
        valid = _validated(_validate_feedback, made)
        receipts = self._run(feedback.receive, partial(prepare_reference, ADMIN), valid)
        return _with_errors(made, receipts, _status_of)

    def report(
        self,
        *,
        by: str | None = None,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
    ) -> types.Report:
        """Get the verdict, counts and means. `by` adds them for each value of a key in `segments`.

        `since` and `until` limit the report to the decisions that were made in between.
        """
        self._workspace.begin(self._now())
        with _sdk_errors():
            dates = Dates.model_validate_json(encode({"since": since, "until": until})).instants()
            found = reporter_for(self._workspace.snapshot(), self._workspace.now, *dates).report(by)
        report: types.Report = json.loads(found.model_dump_json())
        return report

    def update(self, **changes: Unpack[types.SettingsPatch]) -> None:
        """Change the settings that are named, as `Client.update_experiment` does."""
        experiment = self._workspace.experiment
        with _sdk_errors():
            patch = ExperimentPatch.model_validate(json.loads(encode(changes)))
            settings = patched(experiment.settings, patch, brought_arms(experiment, self._now()))
            for key in REPLAYED:
                if getattr(settings, key) != getattr(experiment.settings, key):
                    raise InvalidRequestError(f"{key}: it cannot change; make another Bandit")
            check_vectors(settings.arms, experiment.state.vector_length)
        experiment.configure(settings)

    def _run(
        self,
        operation: Callable[..., Results[T]],
        prepare: Callable[[Any], Any],
        valid: Results[Any],
    ) -> Results[T]:
        space, results = self._workspace, []
        space.begin(self._now())
        for start in range(0, len(valid), MAX_BATCH):
            prepared = each(prepare, valid[start : start + MAX_BATCH])
            results += together(lambda items: operation(space, items, ADMIN), prepared)
            space.end()
        return results

    def _now(self) -> int:
        return round(self._clock() * SECOND)


def _validated(validate: Callable[[Any], Results[Any]], made: list[Any]) -> Results[Any]:
    """Validate the bodies that the SDK would send.

    A body that is not plain JSON, as with a numpy number, is passed through JSON first, as it would
    be on its way to a server.
    """
    places = [at for at, body in enumerate(made) if type(body) is dict]
    valid = validate([{} if "arms" in made[at] else made[at] for at in places])
    for row in [row for row, one in enumerate(valid) if type(one) is not dict]:
        try:
            [valid[row]] = validate([json.loads(encode(made[places[row]]))])
        except LongarmError as error:
            valid[row] = InvalidRequestError(error.detail)
    return valid


def _with_errors(
    made: Sequence[Any], results: Results[T], convert: Callable[[Any], Any]
) -> list[Any]:
    """Merge `results`, which belong to the bodies in `made`, with the other items of `made`.

    Those are errors, or feedback for a fallback decision, which is ignored.
    """
    found = [convert(one) if type(one) is dict else _as_sdk_error(one) for one in results]  # type: ignore[arg-type]
    if len(found) == len(made):
        return found
    rest = iter(found)
    return [next(rest) if type(body) is dict else body or "ignored" for body in made]


def _as_decision(answer: ActAnswer) -> Decision:
    privacy = answer["privacy"].model_dump() if answer["privacy"] else None
    shared = answer["expires_at"], answer["holdout"], answer["objective"], privacy
    payload = None if answer["payload"] is None else copied(answer["payload"])
    decision = make_decision(
        answer["arm"],
        answer["decision_id"],
        payload,
        answer["probability"],
        *shared,
        answer["distribution"],
    )
    if answer["ranking"] or answer["backups"]:
        for listed, arms in (
            (decision.ranking, answer["ranking"]),
            (decision.backups, answer["backups"]),
        ):
            listed += [
                make_decision(
                    one["arm"],
                    one["decision_id"],
                    copied(one["payload"]),
                    one["probability"],
                    *shared,
                )
                for one in arms or ()
            ]
    return decision


def _status_of(receipt: Receipt) -> str:
    return receipt["status"]


@contextmanager
def _sdk_errors() -> Iterator[None]:
    try:
        yield
    except ValidationError as invalid:
        raise _as_sdk_error(InvalidRequestError(explain(invalid.errors()))) from None
    except RefusalError as refusal:
        raise _as_sdk_error(refusal) from None


def _as_sdk_error(refusal: RefusalError) -> LongarmError:
    error = from_problem({"status": refusal.status, "code": refusal.code, "detail": str(refusal)})
    assert error
    return error


def _only(results: Sequence[T | LongarmError]) -> T:
    if isinstance(result := results[0], LongarmError):
        raise result
    return result
