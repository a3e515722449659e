"""Signs that an experiment is not going as its owner thinks, in plain words."""

from collections.abc import Iterator

from longarm.common.instants import SECOND, Instant, to_datetime
from longarm.decisions.findings import Findings
from longarm.decisions.readers.evidence import Evidence
from longarm.decisions.readers.learning import Learning
from longarm.experiments.model import Experiment
from longarm.reports.lift import LiftFindings
from longarm.reports.missing import ENOUGH, USUAL_GAPS, lossy_arms, silent_arms
from longarm.reports.schemas import Caution
from longarm.reports.snapshot import READERS, Snapshot
from longarm.reports.totals import Totals
from longarm.reports.waits import Waits
from longarm.reports.wording import quoted

_QUIET_TIME = 60 * SECOND
_FREQUENT_REQUESTS = 200
_FREQUENT_SHARE = 0.05
_EXTREMES = 3
_MANY = 1_000


def of_state(snapshot: Snapshot) -> Iterator[Caution]:
    if snapshot.broken:
        message = (
            "Part of what this experiment has stored cannot be read, so decisions may fail and "
            "figures may be missing. Rebuild it from its log."
        )
        yield Caution(code="unreadable_state", message=message)
    elif len(snapshot.readers) < len(READERS):
        message = (
            "The verdict and the intervals are being filled in from the log, after an upgrade."
        )
        yield Caution(code="catching_up", message=message)


def of_traffic(snapshot: Snapshot, now: Instant) -> Iterator[Caution]:
    traffic, learned = snapshot.experiment.traffic, snapshot[Totals].sums.count
    yield from _silence(snapshot.experiment, now)
    if traffic.expired > max(traffic.settled, ENOUGH):
        share = traffic.expired / (traffic.expired + traffic.settled)
        message = (
            f"Most decisions ({share:.0%}) expire without feedback, and teach nothing. If silence "
            "is an outcome, set `feedback.default`; if reports come late, widen the window."
        )
        yield Caution(code="mostly_expired", message=message)
    skipped = sum(treated.skipped for treated in snapshot[Learning].by_size.values())
    if learned >= ENOUGH and skipped > learned / 2:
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


def of_missing_outcomes(snapshot: Snapshot, due_before: Instant) -> Iterator[Caution]:
    experiment = snapshot.experiment
    silent = silent_arms(experiment, snapshot[Waits])
    for arm, count in silent.items():
        message = f"{quoted(arm)} is silent: no feedback came during its last {count:,} decisions."
        yield Caution(code="arm_silent", message=message, arm=arm)
    for arm, (share, theirs) in lossy_arms(experiment, snapshot[Waits], due_before).items():
        if arm not in silent:
            message = (
                f"{quoted(arm)} is missing about {share:.0%} of its outcomes, against "
                f"{theirs:.0%} for the other arms, so it is not judged and no lift is given. If "
                "silence is an outcome, set `feedback.default`."
            )
            yield Caution(code="arm_missing_outcomes", message=message, arm=arm)


def of_arms(snapshot: Snapshot, findings: Findings) -> Iterator[Caution]:
    if lead := findings.lead:
        for arm, time in lead.overtaken():
            message = (
                f"{quoted(arm)} was better than {quoted(lead.arm)} until about "
                f"{to_datetime(time):%Y-%m-%d %H:%M} UTC, and has not been since."
            )
            yield Caution(code="arm_overtaken", message=message, arm=arm)
        if lead.was_proven and lead.in_doubt:
            message = f"{quoted(lead.arm)} has done worse lately, and may have been overtaken."
            yield Caution(code="arm_overtaken", message=message, arm=lead.arm)
    for arm, count in snapshot[Evidence].series().set_aside.items():
        if count >= _EXTREMES:
            message = (
                f"{count:,} outcomes of {quoted(arm)} are so extreme that they may be false. Its "
                "plain mean counts them; the estimates, the lift and the verdict do not."
            )
            yield Caution(code="extreme_outcomes", message=message, arm=arm)


def of_lift(findings: Findings, lifts: LiftFindings) -> Iterator[Caution]:
    if lifts.odd_share is not None and (holdout := findings.settings.holdout):
        message = (
            f"The holdout has {lifts.odd_share:.1%} of the subjects with an outcome, and should "
            f"have {holdout.share:.1%}, so no lift is given. Check that feedback and activation "
            "do not depend on the arm."
        )
        yield Caution(code="holdout_share", message=message)
    table = findings.table
    arms_lack = findings.tally.count >= _MANY and table.noise.variance and not table.bounds_gaps
    if lifts.lacks_large_outcomes or arms_lack:
        message = (
            "Too few large outcomes have been seen to give intervals: a handful make up most of "
            "the spread. More traffic helps, and so does capping the outcome before it is sent."
        )
        yield Caution(code="too_few_large_outcomes", message=message)


def _silence(experiment: Experiment, now: Instant) -> Iterator[Caution]:
    state, unanswered = experiment.state, experiment.traffic.unanswered
    if state.last_feedback_at is None:
        if unanswered >= 10 * ENOUGH:
            message = f"None of the {unanswered:,} decisions has had feedback yet."
            yield Caution(code="no_feedback", message=message)
        return
    usual_gap = (experiment.traffic.decisions - unanswered) / state.feedback
    is_quiet = now - state.last_feedback_at >= _QUIET_TIME
    if is_quiet and unanswered >= max(ENOUGH, USUAL_GAPS * usual_gap):
        message = f"Feedback has stopped: {unanswered:,} decisions were made since the last report."
        yield Caution(code="feedback_stopped", message=message)
