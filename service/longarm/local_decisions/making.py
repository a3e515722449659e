"""Makes an experiment's policy, by asking what `/act` would answer to recent requests."""

import hmac
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from longarm.common.errors import NotLocalError, UnreadableStateError
from longarm.common.instants import SECOND, Instant
from longarm.decisions.choosing import choose
from longarm.decisions.ids import local_prefix
from longarm.decisions.model import Decision
from longarm.decisions.questions import ChoiceRequests, RequestShape
from longarm.decisions.readers.base import Reader
from longarm.decisions.readers.learning import Learning
from longarm.decisions.strategies import strategy
from longarm.experiments.model import Experiment
from longarm.local_decisions.fitting.conditions import Example
from longarm.local_decisions.fitting.forest import fit
from longarm.local_decisions.policy import PolicyHoldout, PolicyModel, PublishedPolicy, SignedPolicy
from longarm_client._hashing import text_hash

HOUR = 3_600 * SECOND

_MOST_EXAMPLES = 2_000
_MOST_ANSWERS = 200_000
"""The limit on the number of examples times the number of arms."""

Find = Callable[[type[Reader]], Any]
"""Loads a reader, or returns None if its state cannot be read."""


def check_is_local(experiment: Experiment) -> None:
    settings = experiment.settings
    if settings.sticky_seconds:
        reason = "sticky_seconds: only the server remembers every subject's arm"
    elif settings.privacy:
        reason = "privacy: its reports must be randomised by a PrivateClient"
    elif settings.needs_baseline:
        reason = f"{'shadow' if settings.shadow else 'holdout'}: it needs each request's baseline"
    elif not experiment.catalog.active.arms:
        reason = "arms: it has none of its own, and only the server can judge those of a request"
    elif experiment.salt() is None:
        reason = "holdout: version 0.1.0 drew its groups from the secret seed, until it is reset"
    else:
        return
    raise NotLocalError(f"{experiment.name!r} cannot be decided locally. {reason}")


def examples_wanted(experiment: Experiment) -> int:
    """How many of the experiment's newest decisions `make_policy` should be given."""
    if experiment.settings.paused_on is not None:
        return 0
    return min(_MOST_EXAMPLES, _MOST_ANSWERS // len(experiment.catalog.active.arms))


def make_policy(
    experiment: Experiment, find: Find, recent: Sequence[Decision], now: Instant
) -> PublishedPolicy:
    settings, catalog, salt = experiment.settings, experiment.catalog, str(experiment.salt())
    arms, caps = [arm.name for arm in catalog.active.arms], catalog.caps(None)
    if settings.paused_on is None:
        model, learned = _model(experiment, find, recent)
    else:
        model, learned = (
            PolicyModel(shares=[1 / len(arms)] * len(arms), features=[], trees=[], power=1),
            0,
        )
    holdout = settings.holdout
    policy = PublishedPolicy(
        format=1,
        version="",
        hour=now // HOUR,
        learned=learned,
        id_prefix=local_prefix(experiment.log),
        salt=salt,
        objective=settings.objective,
        window_seconds=settings.feedback.window_seconds,
        arms=arms,
        inactive=[text_hash(salt, arm.name) for arm in settings.arms if arm.status != "active"],
        paused_on=settings.paused_on,
        holdout=PolicyHoldout(arm=holdout.arm, share=holdout.share)
        if holdout and holdout.arm
        else None,
        floor=settings.floor(),
        caps=[caps.get(arm, 1.0) for arm in arms] if caps else None,
        model=model,
        payloads=[catalog.payloads[arm] for arm in arms],
    )
    return policy.model_copy(update={"version": signature(experiment, policy)})


def signature(experiment: Experiment, policy: SignedPolicy) -> str:
    text = policy.model_dump_json(exclude={"version", "payloads"}, exclude_defaults=True)
    return hmac.digest(experiment.state.local.signing_key, text.encode(), "sha256")[:16].hex()


def _model(
    experiment: Experiment, find: Find, recent: Sequence[Decision]
) -> tuple[PolicyModel, int]:
    """Fit the policy's model. Also returns how many outcomes the learner has learned."""
    if (learning := find(Learning)) is None:
        raise UnreadableStateError(
            f"what {experiment.name!r} has learned cannot be read; rebuild it from its log"
        )
    settings, catalog = experiment.settings, experiment.catalog
    examples = [Example(one.choice.context, one.subject) for one in recent]
    if not any(one.context for one in examples):
        examples = [Example(None, None)]
    count, caps = len(examples), catalog.caps(None)
    requests = ChoiceRequests(
        [catalog.all_active] * count,
        [one.context for one in examples],
        [None] * count,
        [RequestShape(caps=caps)] * count,
        np.full(count, experiment.traffic.pending),
        np.zeros(count, np.int64),
    )
    without_holdout = replace(experiment, settings=settings.model_copy(update={"holdout": None}))
    spread = strategy(experiment, learning, find)
    rows = np.array(choose(without_holdout, learning.policy, spread, requests).probabilities)
    # The SDK adds the floor, since it depends on how many arms a request offers.
    rows = np.maximum(rows - settings.floor() / rows.shape[1], 1e-12)
    rows /= rows.sum(axis=1, keepdims=True)
    keeps_means = bool(caps or settings.limits())
    return fit(examples, rows, str(experiment.salt()), keeps_means), learning.policy.updates
