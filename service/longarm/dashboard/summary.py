"""How an experiment stands: a row of the list, and the head of its own page."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal, Self

from longarm.common.instants import to_datetime
from longarm.experiments.model import Experiment
from longarm.experiments.schemas import Description, describe
from longarm.keys.model import Caller
from longarm.reports.schemas import ArmReport, Report

_IDLE_AFTER = timedelta(hours=1)


@dataclass(frozen=True)
class Summary:
    settings: Description
    report: Report
    last_decision: datetime | None

    @classmethod
    def of(cls, experiment: Experiment, report: Report, caller: Caller) -> Self:
        made_at = experiment.traffic.last_made_at
        return cls(describe(experiment, caller), report, to_datetime(made_at) if made_at else None)

    @property
    def state(self) -> Literal["paused", "waiting", "idle", "running"]:
        if self.settings.paused_on is not None:
            return "paused"
        if self.last_decision is None:
            return "waiting"
        return "idle" if datetime.now(UTC) - self.last_decision > _IDLE_AFTER else "running"

    @property
    def leader(self) -> ArmReport | None:
        """The arm that the verdict names, or else the active one with the most recent traffic."""
        active = [arm for arm in self.report.arms if arm.status == "active"]
        if (named := self.report.verdict.arm) is not None:
            return next((arm for arm in active if arm.name == named), None)
        played = [arm for arm in active if arm.share and self.report.learned]
        return max(played, key=lambda arm: arm.share, default=None)
