"""Works out who a request is for, and which earlier decision they keep.

A subject has one decision of their *own* for their whole stay. While that cannot be served, as
during a pause, they get a *stand-in*, whose outcomes are credited to their own decision. Otherwise
a pause would take the purchases of returning visitors away from every arm but one.

Which decision is their own depends only on the arms that they were offered, and never on the arm
that was drawn, so the rule treats all arms and the holdout alike.
"""

from collections.abc import Collection, Sequence

from msgspec import Struct

from longarm.common.instants import Instant
from longarm.decisions.model import UNSHOWN, Decision
from longarm.decisions.questions import RequestShape, order_for_all
from longarm.decisions.rows import NEWEST_OF_SUBJECT
from longarm.decisions.workspace import Workspace
from longarm.learners.offers import Arm


class Visit(Struct, gc=False):
    """What is known about the subject of one request."""

    subject: str
    """The subject's first id, under which all their decisions are stored."""
    earlier: list[Decision]
    """The subject's latest decisions, the newest first."""
    new_alias: str | None = None
    own: Decision | None = None
    """The subject's own decision, if it cannot be served and a new one would stand in for it."""

    @property
    def is_new_to_lift(self) -> bool:
        earlier = self.earlier
        if any(one.choice.compared and one.status != "abandoned" for one in earlier):
            return False
        return len(earlier) < NEWEST_OF_SUBJECT or earlier[-1].choice.is_override


def load_subjects(space: Workspace, ids: Collection[str], public: bool, bounded: bool) -> None:
    if space.experiment.state.has_aliases:
        space.rows.load_aliases(ids)
    space.rows.load_subjects(first_ids(space, ids, public), bounded)


def first_ids(space: Workspace, ids: Collection[str], public: bool) -> list[str]:
    """Resolve ids that subjects got at a login to their first ids.

    Anyone can use a client key, so a login that a client key reported holds only for client keys.
    """
    if not (aliases := space.rows.aliases):
        return list(ids)
    if public:
        return [aliases.get((one, False)) or aliases.get((one, True), one) for one in ids]
    return [aliases.get((one, False), one) for one in ids]


def identify(space: Workspace, subject: str, previous: str, public: bool) -> Visit:
    """Handle a login, at which the subject's id changes from `previous` to `subject`.

    If the new id has decisions already, as from another device, the subject keeps those.
    """
    own, other = first_ids(space, [subject, previous], public)
    earlier, others = space.rows.subjects[own], space.rows.subjects[other]
    if earlier or own == other or (public and not all(one.choice.public for one in others)):
        return Visit(own, earlier)
    return Visit(other, others, new_alias=subject)


def add_alias(space: Workspace, alias: str, first_id: str, public: bool) -> None:
    space.rows.aliases[alias, public] = space.rows.unsaved.aliases[alias, public] = first_id
    space.experiment.state.has_aliases = True


def own_decision(
    space: Workspace,
    visit: Visit,
    arms: Sequence[Arm],
    shape: RequestShape,
    public: bool,
    upload_delay: int | None = None,
) -> Decision | None:
    """The subject's newest own decision that still holds, and that offered one of these arms.

    For an upload, whether it still holds is judged by the times at which the SDKs made the two
    decisions.
    """
    decisions = space.rows.decisions
    for one in _followed(visit, public):
        own = decisions.get(one.choice.stands_for or one.serial)
        if own is None or own.choice.is_override:
            continue
        lead = 0 if upload_delay is None else own.choice.upload_delay - upload_delay
        if _is_theirs(space, own, shape, space.now + lead):
            offered = own.candidates.arms
            if offered is arms or not _names(offered).isdisjoint(_names(arms)):
                return own
    return None


def decision_to_repeat(
    space: Workspace, visit: Visit, arms: Sequence[Arm], shape: RequestShape, public: bool
) -> Decision | None:
    """The earlier decision to serve again. If the subject's own cannot be, `visit.own` is set to
    it.
    """
    order = order_for_all(space.experiment.settings, shape)
    required = [arms[at].name for at in order.places(arms)[: order.length]] if order else []

    def may_be_served(decision: Decision) -> bool:
        names = [one.arm for one in space.rows.group(decision)]
        is_offered = decision.candidates.arms is arms or _names(arms).issuperset(names)
        return is_offered and names[: len(required)] == required

    own = own_decision(space, visit, arms, shape, public)
    if own and may_be_served(own):
        return own
    visit.own = own if own and own.status not in UNSHOWN else None
    serial = visit.own.serial if visit.own else None
    for one in _followed(visit, public):
        # A decision from a pause or from shadow mode holds only for as long as that lasts.
        applies = bool(order) if one.choice.is_override else serial is not None
        is_theirs = one.choice.stands_for == serial and _is_theirs(space, one, shape, space.now)
        if applies and is_theirs and may_be_served(one):
            return one
    return None


def note_served(space: Workspace, visit: Visit, decision: Decision) -> None:
    """Mark an earlier decision as the one served last, so that feedback by subject finds it.

    This costs a write only when the subject switches from one decision to another.
    """
    if decision is not max(visit.earlier, key=_served):
        state = space.experiment.state
        decision.served = state.last_serial = max(state.last_serial + 1, space.now)
        space.rows.unsaved.changed[decision.serial] = decision


def served_last(space: Workspace, subject: str, until: Instant | None) -> Decision | None:
    """The decision that the subject was served last before `until`.

    Without a time, this is the last decision that still accepts feedback, or else the last of all.
    """
    rows, sticky = space.rows, space.experiment.settings.sticky_seconds
    newest = rows.subjects[subject]
    if len(newest) < 2:
        return newest[0] if newest else None
    if until is not None:
        # If none was made by then, take the oldest, whose refusal will say that the time is too
        # early.
        newest = rows.of_subject_until(subject, until) or newest[-1:]
    owns = [rows.decisions.get(one.choice.stands_for) for one in newest if one.choice.stands_for]
    theirs = [*newest, *filter(None, owns)]
    if until is not None:
        return max(theirs, key=lambda one: _served(one) if _served(one) <= until else one.shown_at)
    taking = [one for one in theirs if one.is_open(space.now) or one.is_sticky(space.now, sticky)]
    return max(taking or theirs, key=_served)


def mark_stand_in(decision: Decision, visit: Visit, own: Decision) -> None:
    choice = decision.choice
    choice.compared = choice.first = False
    if decision.is_backup:
        return
    choice.stands_for = own.serial + min(decision.position, own.group.ranked - 1)
    has_news = _names(decision.candidates.arms) - _names(own.candidates.arms)
    choice.repeats_offer = choice.is_override or not has_news
    if not decision.position and decision.arm != own.arm:
        others = (one for one in visit.earlier if one.choice.stands_for == own.serial)
        choice.switched = all(one.arm == own.arm for one in others)


def _followed(visit: Visit, public: bool) -> list[Decision]:
    """The earlier decisions that this kind of key may be served again, in order of preference.

    A back end prefers its own decisions to those of a client key. A client key is never served a
    back end's decision.
    """
    pages = [one for one in visit.earlier if one.choice.public]
    if public or not pages:
        return pages if public else visit.earlier
    return [one for one in visit.earlier if not one.choice.public] + pages


def _is_theirs(space: Workspace, decision: Decision, shape: RequestShape, at: Instant) -> bool:
    if decision.group.asked != (shape.positions, shape.backups):
        return False
    sticky = space.experiment.settings.sticky_seconds
    return decision.is_sticky(at, sticky) if sticky else decision.is_open(at)


def _served(decision: Decision) -> int:
    return decision.served or decision.serial


def _names(arms: Sequence[Arm]) -> set[str]:
    return {arm.name for arm in arms}
