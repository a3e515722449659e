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
from longarm.decisions.batches import Results, each
from longarm.decisions.feedback import FeedbackIntake
from longarm.decisions.preparing import Act, Reference
from longarm.decisions.questions import Slot
from longarm.decisions.references import find_decisions
from longarm.decisions.schemas import MAX_POSITIONS, ActAnswer
from longarm.decisions.storage.workspaces import StoredWorkspace
from longarm.decisions.tasks import LogTask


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

    def to_act(self, experiment: str, event_id: str) -> Act:
        baseline = [slot.baseline_action for slot in self.slots]
        act = self._act(experiment, event_id, self.actions, count=len(baseline), baseline=baseline)
        act["slots"] = [
            Slot(slot.id, _context(act.get("context"), slot), slot.excluded_actions or ())
            for slot in self.slots
        ]
        return act

    def filled_by(self, answer: ActAnswer, event_id: str) -> MultiSlotRankResponse:
        """If paused arms leave too few actions, the last slots are left out."""
        pairs = zip(self.slots, answer["ranking"] or (), strict=False)
        slots = [SlotResponse(id=slot.id, reward_action_id=chosen["arm"]) for slot, chosen in pairs]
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


class RewardSlots(LogTask[None]):
    """Feedback for several slots of one event. If any reward is refused, none counts."""

    def run_in(
        self, space: StoredWorkspace, items: Sequence[tuple[Reference, list[SlotReward]]]
    ) -> Results[None]:
        return each(lambda item: self._reward(space, *item), items)

    def _reward(self, space: StoredWorkspace, event: Reference, rewards: list[SlotReward]) -> None:
        [first] = find_decisions(space, [event])
        if first is None or first.choice.public:
            raise DecisionNotFoundError
        by_slot = {one.choice.slot: one for one in space.rows.group(first)}
        for at, reward in enumerate(rewards):
            if reward.slot_id not in by_slot:
                raise InvalidRequestError(f"reward[{at}].slotId: the event has no such slot")
        requests = [Reference(reward=reward.value) for reward in rewards]
        decisions = [by_slot[reward.slot_id] for reward in rewards]
        intake = FeedbackIntake(space, self.caller)
        for request, decision in zip(requests, decisions, strict=True):
            with suppress(WindowClosedError, FeedbackConflictError):
                intake.try_out(request, decision)
        intake.take_all(requests, decisions)
