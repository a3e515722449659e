"""The client that makes decisions in its own process."""

import asyncio
import atexit
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from random import Random
from typing import Any, Literal, NamedTuple, Never, Self

from longarm_client import _tracing as tracing
from longarm_client._acting import fall_back, logger
from longarm_client._bodies import feedback_body
from longarm_client._decision import Decision
from longarm_client._errors import (
    LongarmError,
    UnavailableError,
    WindowClosedError,
    invalid,
)
from longarm_client._local.deciding import DROPPED, Decider
from longarm_client._local.link import Policies, ServerLink
from longarm_client._local.outbox import Outbox
from longarm_client._local.policy import Policy, not_local
from longarm_client._managing import path
from longarm_client._process import PerProcess, at_end_of_child
from longarm_client._runners import DEFAULT_RETRIES, DEFAULT_TIMEOUT, SyncRunner
from longarm_client._steps import new_id
from longarm_client._values import as_subject, encode
from longarm_client.types import Id

_NEEDS_THE_SERVER = {
    "previous_subject": "only the server knows a subject's other ids",
    "request_id": "only the server knows which ids were used",
    "deferred": "act where the arm is shown, since that costs nothing",
    "count": "a policy has no probabilities for a ranking's later places",
    "backups": "a policy has no probabilities for a second choice",
    "baseline": "only the server compares with a baseline",
}


class _Process(NamedTuple):
    deciding: Decider
    link: ServerLink
    cancel_last_flush: Callable[[], None]


class LocalClient:
    """Decides from published policies. Background threads refresh them and upload the decisions.

    `act` and `feedback` never wait for the network. Threads, asyncio tasks and forked children may
    share one client.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        experiments: Iterable[str],
        refresh_seconds: float = 1.0,
        buffer_bytes: int = 100_000_000,
        timeout: float = DEFAULT_TIMEOUT,
        retries: int = DEFAULT_RETRIES,
    ) -> None:
        """While `buffer_bytes` of JSON wait to be uploaded, new decisions are served unlogged."""
        names = [] if isinstance(experiments, str) else list(experiments)
        if not names:
            raise ValueError("`experiments` must be a list of at least one name")
        if not (refresh_seconds > 0 and buffer_bytes > 0):
            raise ValueError("`refresh_seconds` and `buffer_bytes` must be above 0")
        for name in names:
            path(name)  # raises for an invalid name
        runner = SyncRunner(url, key, timeout=timeout, retries=retries)
        self._timeout, self._is_closed = timeout, False
        none_yet = UnavailableError("no policy has arrived yet", "no_policy")
        self._policies: Policies = dict.fromkeys(names, none_yet)

        def start() -> _Process:
            outbox = Outbox(buffer_bytes)
            return _Process(
                Decider(outbox, Random()),
                ServerLink(runner, self._policies, outbox, refresh_seconds),
                at_end_of_child(self._close_quietly),
            )

        self._process = PerProcess(start)
        self._process.get()
        atexit.register(self._close_quietly)

    def act(
        self,
        experiment: str,
        *,
        context: Mapping[str, Any] | None = None,
        arms: Sequence[str] | None = None,
        subject: Id | None = None,
        distribution: bool = False,
        fallback: str | None = None,
        **refused: Never,
    ) -> Decision:
        """Choose an arm. `fallback` is played until the first policy has arrived."""
        if refused:
            _refuse(refused)
        deciding, policy = self._deciding(), self._policy(experiment)
        if isinstance(policy, Policy):
            if not (subject is None or (type(subject) is str and subject)):
                subject = as_subject(subject)
            decision = deciding.act(experiment, policy, context, arms, subject, distribution)
            return tracing.record(experiment, decision) if tracing.is_loaded() else decision
        if isinstance(policy, UnavailableError):
            decision = fall_back(experiment, fallback, type(policy)(*policy.args))
            return tracing.record(experiment, decision, policy.code)
        raise type(policy)(*policy.args)

    def feedback(
        self,
        decision: Decision | str | None = None,
        *,
        reward: float | None = None,
        loss: float | None = None,
        metrics: Mapping[str, float] | None = None,
        scale: float | None = None,
        sample_rate: float | None = None,
        feedback_id: Id | None = None,
        adjusts: Id | None = None,
        experiment: str | None = None,
        subject: Id | None = None,
    ) -> Literal["queued", "ignored"]:
        """Queue an outcome. It is ignored if its decision was a fallback or was not logged."""
        deciding, subject = self._deciding(), as_subject(subject)
        if (decision is None) == (experiment is None or subject is None):
            raise invalid("give either the decision, or `experiment` and `subject`")
        if decision is None and adjusts is None:
            policy = self._policy(str(experiment))
            if isinstance(policy, Policy):
                decision = deciding.served_last(policy, str(subject))
        if decision is not None:
            experiment = subject = None
        body = feedback_body(
            decision,
            reward=reward,
            loss=loss,
            metrics=metrics,
            scale=scale,
            sample_rate=sample_rate,
            feedback_id=new_id() if feedback_id is None else feedback_id,
            adjusts=adjusts,
            experiment=experiment,
            subject=subject,
        )
        if body is None:
            return "ignored"
        if isinstance(decision, Decision):
            _check_feedback(decision, reward, loss, may_be_late=adjusts is not None)
        decision_id = body.get("decision_id", "")
        if "." in decision_id and decision_id.endswith(DROPPED):
            return "ignored"
        if reward is None and loss is None and not metrics:
            raise invalid("give `reward` or `loss`, whichever is the objective, or `metrics`")
        item = encode(body | {"at": int(time.time() * 1000)}).decode()
        deciding.outbox.add_report(experiment or self._owner(decision_id), item)
        return "queued"

    def ready(self) -> bool:
        """Wait up to the timeout for the first policies, and return whether all have arrived."""
        self._process.get().link.refreshed.wait(self._timeout)
        for policy in self._policies.values():
            if not isinstance(policy, Policy | UnavailableError):
                raise type(policy)(*policy.args)
        return all(isinstance(policy, Policy) for policy in self._policies.values())

    def flush(self) -> None:
        """Wait until the server has committed this process's decisions and feedback.

        This raises an error if the server cannot be reached, or if it has refused an item since the
        last flush.
        """
        process = None if self._is_closed else self._process.made()
        if refusal := process and process.link.flush():
            raise refusal

    def close(self) -> None:
        """Flush and stop. If something cannot be delivered, it is lost and an error is raised."""
        was_closed, self._is_closed = self._is_closed, True
        atexit.unregister(self._close_quietly)
        if (process := self._process.made()) and not was_closed:
            process.cancel_last_flush()
            process.link.close()

    async def aflush(self) -> None:
        await asyncio.to_thread(self.flush)

    async def aclose(self) -> None:
        await asyncio.to_thread(self.close)

    def __enter__(self) -> Self:
        try:
            self.ready()
        except BaseException:
            self._close_quietly()
            raise
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        (self._close_quietly if failure else self.close)()

    async def __aenter__(self) -> Self:
        return await asyncio.to_thread(self.__enter__)

    async def __aexit__(self, failure: object, *_: object) -> None:
        await asyncio.to_thread(self.__exit__, failure)

    def _deciding(self) -> Decider:
        if self._is_closed:
            raise RuntimeError("this LocalClient has been closed")
        return self._process.get().deciding

    def _policy(self, experiment: str) -> Policy | LongarmError:
        try:
            return self._policies[experiment]
        except KeyError:
            raise invalid(f"{experiment!r} is not among this client's `experiments`") from None

    def _owner(self, decision_id: str) -> str:
        """The experiment that made this decision, so that feedback is uploaded after the decision.

        For an id that matches no policy, any experiment will do.
        """
        for name, policy in self._policies.items():
            if isinstance(policy, Policy) and decision_id.startswith(policy.id_prefix):
                return name
        return next(iter(self._policies))

    def _close_quietly(self) -> None:
        try:
            self.close()
        except LongarmError as error:
            logger.warning("decisions and reports that waited to be uploaded are lost: %s", error)


def _refuse(options: Mapping[str, object]) -> None:
    for name, value in options.items():
        if name not in _NEEDS_THE_SERVER:
            raise TypeError(f"act() got an unexpected keyword argument {name!r}")
        if value is not None and value is not False:
            raise not_local(f"{name}: it cannot be decided locally: {_NEEDS_THE_SERVER[name]}")


def _check_feedback(decision: Decision, reward: object, loss: object, may_be_late: bool) -> None:
    if (loss if decision.objective == "reward" else reward) is not None:
        raise invalid(f"this experiment has the objective {decision.objective!r}, so send that")
    if not may_be_late and decision.expires_at and decision.expires_at <= datetime.now(UTC):
        raise WindowClosedError("the decision's window has ended", "window_closed")
