"""Turning chosen arms into decisions of the log, whether they were chosen here or in an SDK."""

import secrets
from array import array
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

from msgspec import Struct

from longarm.decisions import counting
from longarm.decisions.model import Decision, LoggedChoice
from longarm.decisions.questions import Choices
from longarm.decisions.subjects import Visit, mark_stand_in
from longarm.decisions.workspace import Workspace

_FIELDS = LoggedChoice.__struct_fields__


class Origins(Struct):
    """Who asked. A column has a row for each request."""

    public: bool
    policy_version: int
    visits: Sequence[Visit | None]
    pending: Sequence[int]
    deferred: Sequence[bool | None] | None = None
    prefetched: bool = False
    request_ids: Sequence[str | None] | None = None
    local_ids: Sequence[str] | None = None
    upload_delays: Sequence[int] | None = None


def record(space: Workspace, choices: Choices, origins: Origins) -> list[Decision]:
    """Gives the first decision of each request."""
    experiment, state = space.experiment, space.experiment.state
    terms, count, requests = experiment.catalog.terms, len(choices.request), len(origins.visits)

    def by_decision(column: Sequence[Any] | None, otherwise: Any = None) -> Iterable[Any]:
        if column is None:
            return repeat(otherwise, count)
        return column if count == requests else [column[at] for at in choices.request]

    start, first_serial = space.now + 1, max(space.now, state.last_serial) + 1
    made_at = [start + at for at in choices.request]
    statuses = ["deferred" if one else "pending" for one in by_decision(origins.deferred)]
    logged = _logged_choices(
        token=array("q", secrets.token_bytes(8 * count)),
        default=repeat(terms.default),
        sums=repeat(terms.sums),
        holdout=choices.holdout,
        first=choices.compared,
        public=repeat(origins.public),
        compared=choices.compared,
        policy_version=repeat(origins.policy_version),
        request_id=by_decision(origins.request_ids),
        payload=repeat(None),
        context=choices.contexts,
        arm_set=[one.arm_set.digest for one in choices.candidates],
        selection=[one.selection for one in choices.candidates],
        probabilities=choices.probabilities,
        index=choices.indexes,
        pending=by_decision(origins.pending),
        metrics=repeat(terms.metrics),
        draw=by_decision(range(state.draws, state.draws + requests)),
        agreement=choices.agreement,
        group=choices.groups,
        swaps=choices.swaps,
        slot=choices.slots,
        prefetched=[origins.prefetched and status == "deferred" for status in statuses],
        local_id=by_decision(origins.local_ids),
        private=repeat(experiment.settings.privacy is not None),
        upload_delay=by_decision(origins.upload_delays, 0),
        paused=choices.paused,
    )
    made = list(
        map(
            Decision,
            range(first_serial, first_serial + count),
            made_at,
            [time + terms.window for time in made_at],
            statuses,
            repeat(None),
            choices.positions,
            logged,
            choices.candidates,
            [
                one.arms[at].name
                for one, at in zip(choices.candidates, choices.indexes, strict=True)
            ],
        )
    )
    if any(choices.groups):
        _note_groups(space, made)
    if any(origins.visits):
        _note_visits(made, by_decision(origins.visits))

    space.now += requests
    state.draws += requests
    state.last_serial, state.last_made_at = made[-1].serial, made_at[-1]
    if state.removed:  # A request may bring a removed arm back.
        for decision in made:
            state.removed.pop(decision.arm, None)
    experiment.note_due(made[0].expires_at)
    counting.count_new(experiment, made)
    space.rows.add(made)
    return made if count == requests else [one for one in made if not one.position]


def _logged_choices(**columns: Iterable[Any]) -> list[LoggedChoice]:
    """By position, which is three times as fast as by name."""
    assert tuple(columns) == _FIELDS[: len(columns)]
    return list(map(LoggedChoice, *columns.values()))


def _note_groups(space: Workspace, made: Sequence[Decision]) -> None:
    for decision in made:
        space.experiment.state.has_rankings |= decision.is_ranked
        decision.choice.first &= not decision.position
        if decision.is_backup:
            decision.status = "deferred"


def _note_visits(made: Sequence[Decision], visits: Iterable[Visit | None]) -> None:
    for decision, visit in zip(made, visits, strict=True):
        if visit:
            decision.subject = visit.subject
            if visit.earlier:
                decision.choice.first &= visit.is_new_to_lift
            if visit.own:
                mark_stand_in(decision, visit, visit.own)
