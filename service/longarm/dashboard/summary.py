"""An experiment's status, as shown in its row of the list and at the top of its own page."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, Self

from longarm.common.instants import to_datetime
from longarm.experiments.model import Experiment
from longarm.experiments.recent_requests import brought_arms
from longarm.experiments.schemas import Description, describe
from longarm.keys.model import Caller
from longarm.reports.schemas import ArmReport, Report
from longarm.runtime.clock import clock

_IDLE_AFTER = timedelta(hours=1)
_NEXT_STEPS = {
    "trails_holdout": "consider pausing the experiment, or going back to what the holdout gets.",
    "depends_on_context": "keep the experiment running, since no one arm is best for everyone.",
    "no_difference": "you can stop here, and pause the experiment on the leading arm.",
}


@dataclass(frozen=True)
class Summary:
    settings: Description
    report: Report
    last_decision: datetime | None
    has_brought_arms: bool = False
    """Requests bring arms that are not in the settings."""

    @classmethod
    def of(cls, experiment: Experiment, report: Report, caller: Caller) -> Self:
        made_at = experiment.state.last_made_at
        brought = (
            arm for arm in brought_arms(experiment, clock()) if not experiment.catalog.has(arm)
        )
        last_decision = to_datetime(made_at) if made_at else None
        return cls(describe(experiment, caller), report, last_decision, any(brought))

    @property
    def state(self) -> Literal["paused", "waiting", "idle", "running"]:
        if self.settings.paused_on is not None:
            return "paused"
        if self.last_decision is None:
            return "waiting"
        since = to_datetime(clock()) - self.last_decision
        return "idle" if since > _IDLE_AFTER else "running"

    @property
    def leader(self) -> ArmReport | None:
        """The arm that the verdict names, or else the active one with the most recent traffic."""
        active = [arm for arm in self.report.arms if arm.status == "active"]
        if (named := self.report.verdict.arm) is not None:
            return next((arm for arm in active if arm.name == named), None)
        played = [arm for arm in active if arm.share and self.report.learned]
        return max(played, key=lambda arm: arm.share, default=None)

    @property
    def winner(self) -> str | None:
        """The proven best arm, where giving it every request would break no other setting."""
        settings, named = self.settings, self.report.verdict.arm
        is_mixed = settings.limits() or self.report.positions
        is_capped = any(arm.name == named and arm.max_share for arm in settings.arms)
        if is_mixed or is_capped or settings.paused_on is not None or self.report.covers:
            return None
        return named if named in self.pause_choices else None

    @property
    def winner_has_a_cost(self) -> bool:
        """Whether the winner is worse in a metric, or may be worse for some of the contexts."""
        return bool(self.report.verdict.caveats)

    @property
    def next_step(self) -> str | None:
        """What to do now. It is None where a notice of a pause, a shadow or a range says more."""
        report, settings = self.report, self.settings
        if settings.paused_on is not None or settings.shadow or report.covers:
            return None
        if not report.decisions:
            return "paste the code below into your application."
        if report.warnings:
            return f"look into the warning{'s' * (len(report.warnings) > 1)} below."
        if self.winner is not None:
            return "ship the winner, or keep the experiment running in case the arms change."
        return _NEXT_STEPS.get(report.verdict.code, "keep the experiment running.")

    @property
    def pause_choices(self) -> list[str]:
        configured = [arm.name for arm in self.settings.arms if arm.status == "active"]
        if configured and not self.has_brought_arms:
            return configured
        return [arm.name for arm in self.report.arms if arm.status == "active"]

    @property
    def holdout_gap(self) -> str | None:
        """Why the holdout is not being served now."""
        settings = self.settings
        if settings.holdout is None:
            return None
        if settings.paused_on is not None or settings.shadow:
            return f"the experiment is {'in shadow' if settings.paused_on is None else 'paused'}"
        statuses = {arm.name: arm.status for arm in settings.arms}
        status = statuses.get(settings.holdout.arm or "", "active")
        return None if status == "active" else f"its arm is {status}"
