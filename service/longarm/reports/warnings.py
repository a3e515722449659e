"""Signs that an experiment is not set up as its owner thinks, in plain words."""

from typing import Literal

from longarm.common.instants import SECOND, Instant
from longarm.common.values import Answer
from longarm.experiments.model import Experiment
from longarm.experiments.traffic import Traffic

_ENOUGH = 50
_USUAL_GAPS = 20
_QUIET_TIME = 60 * SECOND


class Caution(Answer):
    code: Literal["no_feedback", "feedback_stopped", "mostly_expired", "mostly_skipped"]
    message: str


def cautions(experiment: Experiment, now: Instant) -> list[Caution]:
    traffic, counts = experiment.traffic, experiment.learning.results.counts
    found = [caution] if (caution := _silence(traffic, now)) else []
    if traffic.expired > max(traffic.settled, _ENOUGH):
        share = traffic.expired / (traffic.expired + traffic.settled)
        message = (
            f"Most decisions ({share:.0%}) expire without feedback, and teach nothing. If silence "
            "is an outcome, set `feedback.default`; if reports come late, widen the window."
        )
        found.append(Caution(code="mostly_expired", message=message))
    if counts.count >= _ENOUGH and counts.skipped > counts.count / 2:
        message = (
            f"Most outcomes ({counts.skipped / counts.count:.0%}) are skipped as too large, so the "
            "learner's `scale` looks wrong. Set it to the typical size of an outcome."
        )
        found.append(Caution(code="mostly_skipped", message=message))
    return found


def _silence(traffic: Traffic, now: Instant) -> Caution | None:
    unanswered = traffic.decisions - traffic.decisions_at_last_report
    if traffic.last_report_at is None:
        message = f"None of the {unanswered:,} decisions has had feedback yet."
        return Caution(code="no_feedback", message=message) if unanswered >= 10 * _ENOUGH else None
    usual_gap = traffic.decisions_at_last_report / traffic.reports
    if (
        unanswered < max(_ENOUGH, _USUAL_GAPS * usual_gap)
        or now - traffic.last_report_at < _QUIET_TIME
    ):
        return None
    message = f"Feedback has stopped: {unanswered:,} decisions were made since the last report."
    return Caution(code="feedback_stopped", message=message)
