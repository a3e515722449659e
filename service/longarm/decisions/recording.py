"""Turns chosen arms into decisions of the log, whether the server or an SDK chose them."""

import os
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress

from msgspec import Struct

from longarm.decisions import counting
from longarm.decisions.model import Decision, LoggedChoice
from longarm.decisions.questions import Choices
from longarm.decisions.subjects import Visit, mark_stand_in
from longarm.decisions.workspace import Workspace
from longarm.experiments.model import Experiment


class Origins(Struct):
    """Where some requests came from. Each sequence has a row for each request."""

    public: bool
    policy_version: int
    visits: Sequence[Visit | None]
    pending: Sequence[int]
    deferred: Sequence[bool | None] | None = None
    prefetched: bool = False
    request_ids: Sequence[str | None] | None = None


def record(space: Workspace, choices: Choices, origins: Origins) -> list[Decision]:
    """Add the decisions to the workspace and its counts, and return each request's first one."""
    experiment, state = space.experiment, space.experiment.state
    terms, count, requests = experiment.catalog.terms, len(choices.request), len(origins.visits)

    tokens, first_serial = array("q", os.urandom(8 * count)), max(space.now, state.last_serial) + 1
    start, draws, window = space.now + 1, state.draws, terms.window + terms.lag
    default, sums, metrics, lag = terms.default, terms.sums, terms.metrics, terms.lag
    public, version, private = (
        origins.public,
        origins.policy_version,
        bool(experiment.settings.privacy),
    )
    request_ids, pending = origins.request_ids or [None] * requests, origins.pending
    # The fields are passed by position, which is three times as fast as by name.
    made = [
        Decision(
            serial, start + at, start + at + window, "pending", None, position,
            LoggedChoice(
                token, default, sums, holdout, compared and not position, public, compared, version,
                request_ids[at], None, context, candidates.arm_set.digest, candidates.selection,
                probabilities, index, pending[at], metrics, draws + at, agreement, group, swaps,
                slot, False, None, private, paused, lag,
            ),
            candidates, candidates.arms[index].name,
        )
        for (
            at, candidates, context, probabilities, index, holdout, compared, paused, agreement,
            group, position, swaps, slot, token, serial,
        ) in zip(*choices, tokens, range(first_serial, first_serial + count), strict=True)
    ]  # fmt: skip
    if origins.deferred:
        _note_deferred(made, [origins.deferred[at] for at in choices.request], origins.prefetched)
    if any(choices.groups):
        _note_groups(space, made)
    if metrics and experiment.settings.limits():
        _note_counts(experiment, made)
    if any(origins.visits):
        _note_visits(made, [origins.visits[at] for at in choices.request])

    space.now += requests
    state.draws += requests
    state.last_serial, state.last_made_at = made[-1].serial, made[-1].made_at
    if state.removed:  # A request may bring a removed arm back.
        for decision in made:
            state.removed.pop(decision.arm, None)
    experiment.note_due(made[0].expires_at)
    counting.count_new(experiment, made)
    space.rows.add(made)
    return made if count == requests else [one for one in made if not one.position]


def _note_deferred(
    made: Sequence[Decision], deferred: Sequence[bool | None], prefetched: bool
) -> None:
    for decision in compress(made, deferred):
        decision.status, decision.choice.prefetched = "deferred", prefetched


def _note_groups(space: Workspace, made: Sequence[Decision]) -> None:
    for decision in made:
        space.experiment.state.has_rankings |= decision.is_ranked
        if decision.is_backup:
            decision.status = "deferred"


def _note_counts(experiment: Experiment, made: Sequence[Decision]) -> None:
    traffic, new = experiment.traffic, Counter[str]()
    for decision in made:
        new[arm := decision.arm] += decision.status == "pending"
        earlier = traffic.by_arm.get(arm, 0) + traffic.voided_by_arm.get(arm, 0)
        decision.choice.counts = earlier + new[arm], experiment.state.backups


def _note_visits(made: Sequence[Decision], visits: Iterable[Visit | None]) -> None:
    for decision, visit in zip(made, visits, strict=True):
        if visit:
            decision.subject = visit.subject
            if visit.earlier:
                decision.choice.first &= visit.is_new_to_lift
            if visit.own:
                mark_stand_in(decision, visit, visit.own)
