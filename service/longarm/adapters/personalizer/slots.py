"""Personalizer's calls for several slots, which are the positions of a ranking."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

from pydantic import Field, model_validator

from longarm.adapters.personalizer.features import FeatureList, merged
from longarm.adapters.personalizer.messages import Event
from longarm.adapters.wire import Body, Message
from longarm.common.errors import (
    DecisionNotFoundError,
    FeedbackConflictError,
    InvalidRequestError,
    WindowClosedError,
)
from longarm.common.values import Name, Number
from longarm.decisions.feedback import Feedback, Plan
from longarm.decisions.questions import Slot
from longarm.decisions.schemas import MAX_POSITIONS, ActAnswer, ActRequest, FeedbackRequest
from longarm.decisions.store import Decisions
from longarm.decisions.weights import of_decision
from longarm.experiments.store import Experiments
from longarm.keys.model import Caller
from longarm.runtime.tasks import Task
from longarm.runtime.unit_of_work import UnitOfWork, View


class SlotRequest(Body):
    id: Name
    baseline_action: Name
    features: FeatureList = None
    excluded_actions: list[str] | None = None


class SlotResponse(Message):
    id: str
    reward_action_id: str


class MultiSlotRankResponse(Message):
    slots: list[SlotResponse]
    event_id: str


class MultiSlotRankRequest(Event):
    slots: list[SlotRequest] = Field(min_length=1, max_length=MAX_POSITIONS)

    @model_validator(mode="after")
    def _baselines_fill_the_slots(self) -> Self:
        if len({slot.id for slot in self.slots}) < len(self.slots):
            raise ValueError("slots: two of them have the same id")
        if len({slot.baseline_action for slot in self.slots}) < len(self.slots):
            raise ValueError("slots: two of them have the same baselineAction")
        actions = {action.id for action in self.actions}
        for at, slot in enumerate(self.slots):
            if slot.baseline_action not in actions.difference(slot.excluded_actions or ()):
                raise ValueError(
                    f"slots[{at}].baselineAction: it must be among the actions, and not excluded"
                )
        return self

    def to_act(self, experiment: str, event_id: str) -> tuple[ActRequest, list[Slot]]:
        baseline = [slot.baseline_action for slot in self.slots]
        act = self._act(experiment, event_id, self.actions, count=len(baseline), baseline=baseline)
        return act, [
            Slot(slot.id, _context(act.context, slot), slot.excluded_actions or ())
            for slot in self.slots
        ]

    def filled_by(self, answer: ActAnswer, event_id: str) -> MultiSlotRankResponse:
        """Where paused arms leave too few, the last slots are left out."""
        pairs = zip(self.slots, answer.ranking or (), strict=False)
        slots = [SlotResponse(id=slot.id, reward_action_id=chosen.arm) for slot, chosen in pairs]
        return MultiSlotRankResponse(slots=slots, event_id=event_id)


def _context(shared: dict[str, Any] | None, slot: SlotRequest) -> dict[str, Any] | None:
    own = merged(slot.features)
    # None of the caller's features has a name that starts with _.
    return (shared or {}) | {"_slot": own} if own else shared


class SlotReward(Body):
    slot_id: Name
    value: Number


class MultiSlotRewardRequest(Body):
    reward: list[SlotReward] = Field(min_length=1, max_length=MAX_POSITIONS)

    @model_validator(mode="after")
    def _names_each_slot_once(self) -> Self:
        if len({one.slot_id for one in self.reward}) < len(self.reward):
            raise ValueError("reward: two of them have the same slotId")
        return self


class RewardSlots(Task[list[tuple[Feedback, Plan]], None]):
    """Feedback for several slots of one event. If one is refused, none counts."""

    target: str

    def __init__(
        self, caller: Caller, experiment: str, event_id: str, rewards: Sequence[SlotReward]
    ) -> None:
        caller.check_reach(experiment)
        self.target, self._caller = experiment, caller
        self._event_id, self._rewards = event_id, rewards

    def weight(self, view: View) -> int:
        return len(self._rewards) * of_decision(view[Experiments].find(self.target))

    def prefetch(self, view: View) -> None:
        if experiment := view[Experiments].find(self.target):
            view[Decisions].want_request(experiment.log, self._event_id)

    def check(self, view: View) -> list[tuple[Feedback, Plan]]:
        log, decisions = view[Experiments].named(self.target).log, view[Decisions]
        seen = decisions.seen_request(log, self._event_id, public=False)
        if not (first := seen and decisions.get(log, seen.serial)):
            raise DecisionNotFoundError
        ids, plans = {one.origin.slot: str(one.id) for one in decisions.group(first)}, []
        for at, reward in enumerate(self._rewards):
            if reward.slot_id not in ids:
                raise InvalidRequestError(f"reward[{at}].slotId: the event has no such slot")
            request = FeedbackRequest(decision_id=ids[reward.slot_id], reward=reward.value)
            with suppress(WindowClosedError, FeedbackConflictError):
                feedback = Feedback(self._caller, request)
                plans.append((feedback, feedback.check(view)))
        return plans

    def apply(self, work: UnitOfWork, plans: Sequence[list[tuple[Feedback, Plan]]]) -> list[None]:
        for feedback, plan in (one for each in plans for one in each):
            feedback.apply(work, [plan])
        return [None] * len(plans)
