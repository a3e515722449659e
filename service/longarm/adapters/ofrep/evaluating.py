"""An `/act` whose answer is a flag's value."""

from collections.abc import Sequence
from typing import Any

from longarm.decisions.acting import Act
from longarm.decisions.schemas import ActAnswer, ActRequest
from longarm.decisions.weights import AnswerRoom
from longarm.experiments.store import Experiments
from longarm.keys.model import Caller
from longarm.runtime.unit_of_work import UnitOfWork


class Evaluate(Act):
    prefetches = True

    def __init__(self, caller: Caller, request: ActRequest, room: AnswerRoom | None = None) -> None:
        super().__init__(caller, request, room=room)
        self.group = Evaluate, self.group

    def apply(self, work: UnitOfWork, plans: Sequence[Any]) -> list[ActAnswer]:
        """A flag has one type, so where some of its values are fractions, 0 is sent as 0.0."""
        answers, arms = (
            super().apply(work, plans),
            work[Experiments].named(self.target).settings.arms,
        )
        if any(type(arm.payload) is float for arm in arms):
            for answer in answers:
                if type(answer.payload) is int:
                    answer.payload = float(answer.payload)
        return answers
