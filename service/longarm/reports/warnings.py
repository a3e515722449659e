"""The warnings about an experiment's stored state, its traffic and its feedback."""

from collections.abc import Iterator

from longarm.common.instants import SECOND, Instant
from longarm.decisions.readers.learning import Learning
from longarm.experiments.model import Experiment
from longarm.reports.schemas import Caution
from longarm.reports.snapshot import Snapshot, readers_of
from longarm.reports.totals import Totals
from longarm.verdict.missing import MIN_UNANSWERED, USUAL_GAPS

_QUIET_TIME = 60 * SECOND
_FREQUENT_REQUESTS = 200
_FREQUENT_SHARE = 0.05


def of_state(snapshot: Snapshot) -> Iterator[Caution]:
    if snapshot.broken:
        message = (
            "Part of what this experiment has stored cannot be read, so decisions may fail and "
            "figures may be missing. Rebuild it from its log."
        )
        yield Caution(code="unreadable_state", message=message)
    elif len(snapshot.readers) < len(readers_of(snapshot.experiment)):
        message = (
            "The verdict and the intervals are being filled in from the log, after an upgrade."
        )
        yield Caution(code="catching_up", message=message)


def of_traffic(snapshot: Snapshot, now: Instant) -> Iterator[Caution]:
    traffic, learned = snapshot.experiment.traffic, snapshot[Totals].sums.count
    yield from _silence(snapshot.experiment, now)
    unsampled = sum(sums.unsampled for sums in snapshot[Totals].sums.by_arm.values())
    if (lost := traffic.expired - unsampled) > max(traffic.settled + unsampled, MIN_UNANSWERED):
        share = lost / (traffic.expired + traffic.settled)
        message = (
            f"Most decisions ({share:.0%}) expire without feedback, and are not learned. If "
            "silence is an outcome, set `feedback.default`; if feedback comes late, widen the "
            "window; if only some are judged, send `sample_rate`."
        )
        yield Caution(code="mostly_expired", message=message)
    skipped = sum(treated.skipped for treated in snapshot[Learning].by_size.values())
    if learned >= MIN_UNANSWERED and skipped > learned / 2:
        message = (
            f"Most outcomes ({skipped / learned:.0%}) are skipped as too large, so the "
            "learner's `scale` looks wrong. Set it to the typical size of an outcome."
        )
        yield Caution(code="mostly_skipped", message=message)
    most, total = max(traffic.subjects.counts.values(), default=0), traffic.subjects.total
    if most >= max(_FREQUENT_REQUESTS, _FREQUENT_SHARE * total):
        message = (
            f"One subject made at least {most * 100 // total}% of the recent requests that named "
            "one. If it is a placeholder that many visitors share, such as “undefined”, they all "
            "get one decision: leave `subject` out for them."
        )
        yield Caution(code="frequent_subject", message=message)


def _silence(experiment: Experiment, now: Instant) -> Iterator[Caution]:
    state, unanswered = experiment.state, experiment.traffic.unanswered
    if state.last_feedback_at is None:
        if unanswered >= 10 * MIN_UNANSWERED:
            message = f"None of the {unanswered:,} decisions has had feedback yet."
            yield Caution(code="no_feedback", message=message)
        return
    usual_gap = (experiment.traffic.decisions - unanswered) / state.feedback
    is_quiet = now - state.last_feedback_at >= _QUIET_TIME
    if is_quiet and unanswered >= max(MIN_UNANSWERED, USUAL_GAPS * usual_gap):
        message = (
            f"Feedback has stopped: {unanswered:,} decisions were made since the last outcome."
        )
        yield Caution(code="feedback_stopped", message=message)
