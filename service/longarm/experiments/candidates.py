"""Which arms a request may get: its own or the experiment's, less those that are not active."""

from collections.abc import Sequence
from typing import Any

from longarm.common.errors import InvalidRequestError, NoActiveArmError
from longarm.experiments.arms import OfferedArm
from longarm.experiments.settings import ExperimentSettings
from longarm.learners.base import Arm


class Candidates:
    """An experiment's configured arms, arranged once for the many requests that use them."""

    def __init__(self, settings: ExperimentSettings) -> None:
        self._configured = {arm.name: arm for arm in settings.arms}
        self._active = settings.active_arms()
        self._paused_on = settings.paused_on

    def among(self, offered: Sequence[OfferedArm] | None) -> Sequence[Arm]:
        arms = self._active if offered is None else self._active_among(offered)
        if not arms:
            raise InvalidRequestError("arms: required, since this experiment has none of its own")
        if self._paused_on is not None:
            # A request that rules the arm out gets its own first choice.
            return [next((arm for arm in arms if arm.name == self._paused_on), arms[0])]
        return arms

    def payload(self, name: str) -> Any:
        return self._configured[name].payload if name in self._configured else None

    def _active_among(self, offered: Sequence[OfferedArm]) -> list[Arm]:
        arms = []
        for arm in offered:
            known = self._configured.get(arm.name)
            if known is None:
                arms.append(Arm(arm.name, arm.features))
            elif known.status == "active":
                arms.append(Arm(arm.name, known.features if arm.features is None else arm.features))
        if not arms:
            raise NoActiveArmError("arms: every one of them is paused or retired")
        return arms
