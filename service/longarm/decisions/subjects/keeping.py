"""Who a request is for, and whether they keep an earlier answer."""

from collections.abc import Sequence
from typing import NamedTuple

from longarm.decisions.model import Decision, Status
from longarm.decisions.questions import Shape, order_for_all
from longarm.decisions.repository import NEWEST_OF_SUBJECT
from longarm.decisions.store import Decisions
from longarm.decisions.subjects.store import Subjects
from longarm.experiments.model import Experiment
from longarm.learners.base import Arm
from longarm.runtime.unit_of_work import View


class Who(NamedTuple):
    subject: str
    """Their first id."""
    earlier: list[Decision]
    new_alias: str | None = None

    @property
    def is_new_to_lift(self) -> bool:
        earlier = self.earlier
        if any(one.chosen.compared and one.status is not Status.ABANDONED for one in earlier):
            return False
        return len(earlier) < NEWEST_OF_SUBJECT or earlier[-1].chosen.in_shadow


def identify(view: View, experiment: Experiment, ids: Sequence[str], public: bool) -> Who:
    """`ids` are a request's `subject`, and its `previous_subject` if it has one."""
    first_ids = [view[Subjects].first_id(experiment, one) for one in ids]
    own, *others = (Who(id_, view[Decisions].of_subject(experiment.log, id_)) for id_ in first_ids)
    # One who has a past of their own keeps it, as on a second device.
    if own.earlier or not others or others[0].subject == own.subject:
        return own
    if public and not all(one.origin.public for one in others[0].earlier):
        return own
    return others[0]._replace(new_alias=ids[0])


def kept(
    view: View, experiment: Experiment, who: Who, arms: Sequence[Arm], shape: Shape, public: bool
) -> list[Decision] | None:
    """Their newest answer of this shape that is still theirs, and whose arms may be served."""
    if not who.earlier:
        return None
    now, sticky = view.now, experiment.settings.sticky_seconds
    offered, order = {arm.name for arm in arms}, order_for_all(experiment.settings, shape)
    required = [arms[at].name for at in order.places(arms)[: order.length]] if order else []
    # A back end may follow a visitor's page, but prefers its own; a page never follows it.
    own = [one for one in who.earlier if one.origin.public == public]
    for first in own if public else own + who.earlier:
        is_theirs = first.is_sticky(now, sticky) if sticky else first.is_open(now)
        if is_theirs and first.chosen.group.asked == (shape.positions, shape.backups):
            group = view[Decisions].group(first)
            names = [one.choice.arm.name for one in group]
            if offered.issuperset(names) and names[: len(required)] == required:
                return group
    return None
