"""Signs that an experiment is not set up as its owner thinks, in plain words."""

from typing import Literal

from longarm.common.instants import SECOND, Instant
from longarm.common.values import Answer
from longarm.decisions.readers.learning import Learning
from longarm.experiments.traffic import Traffic
from longarm.reports.snapshot import Snapshot
from longarm.reports.totals import Totals

_ENOUGH = 50
_USUAL_GAPS = 20
_QUIET_TIME = 60 * SECOND


class Caution(Answer):
    code: Literal[
        "no_feedback", "feedback_stopped", "mostly_expired", "mostly_skipped", "unreadable_state"
    ]
    message: str


def cautions(snapshot: Snapshot, now: Instant) -> list[Caution]:
    traffic, learned = snapshot.experiment.traffic, snapshot[Totals].sums.count
    skipped = sum(treated.skipped for treated in snapshot[Learning].by_size.values())
    found = [caution] if (caution := _silence(traffic, now)) else []
    if snapshot.broken:
        message = (
            "Part of what this experiment has stored cannot be read, so decisions may fail and "
            "figures may be missing. Rebuild it from its log."
        )
        found.append(Caution(code="unreadable_state", message=message))
    if traffic.expired > max(traffic.settled, _ENOUGH):
        share = traffic.expired / (traffic.expired + traffic.settled)
        message = (
            f"Most decisions ({share:.0%}) expire without feedback, and teach nothing. If silence "
            "is an outcome, set `feedback.default`; if reports come late, widen the window."
        )
        found.append(Caution(code="mostly_expired", message=message))
    if learned >= _ENOUGH and skipped > learned / 2:
        message = (
            f"Most outcomes ({skipped / learned:.0%}) are skipped as too large, so the "
            "learner's `scale` looks wrong. Set it to the typical size of an outcome."
        )
        found.append(Caution(code="mostly_skipped", message=message))
    return found


def _silence(traffic: Traffic, now: Instant) -> Caution | None:
    unanswered = traffic.decisions - traffic.decisions_at_last_feedback
    if traffic.last_feedback_at is None:
        message = f"None of the {unanswered:,} decisions has had feedback yet."
        return Caution(code="no_feedback", message=message) if unanswered >= 10 * _ENOUGH else None
    usual_gap = traffic.decisions_at_last_feedback / traffic.feedback
    if (
        unanswered < max(_ENOUGH, _USUAL_GAPS * usual_gap)
        or now - traffic.last_feedback_at < _QUIET_TIME
    ):
        return None
    message = f"Feedback has stopped: {unanswered:,} decisions were made since the last report."
    return Caution(code="feedback_stopped", message=message)
