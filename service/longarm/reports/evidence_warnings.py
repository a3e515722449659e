"""The warnings that come from analysing the outcomes, such as missing or extreme values."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from longarm.decisions.findings import Analysis
from longarm.reports.counts import sizes
from longarm.reports.schemas import Caution
from longarm.reports.wording import figure, figures, moment, period, quoted
from longarm.verdict.findings import Findings
from longarm.verdict.histogram import dominates_variance
from longarm.verdict.missing import MIN_UNANSWERED
from longarm.verdict.sums import large_outcomes
from longarm.verdict.tally import FIRST, HIGHEST, LAST, LOWEST

_EXTREMES = 3
"""An arm gets a warning once this many of its outcomes were rejected as outliers."""
_MIN_OUTCOMES_FOR_TAILS = 1_000
_FEW_LARGE = 4
_LONG_AGO = 0.25
"""A change within this first share of the outcomes is too old to warn about."""


def warnings(analysis: Analysis) -> Iterator[Caution]:
    findings = analysis.findings
    yield from _of_missing_outcomes(analysis)
    yield from _of_one_outcome(analysis)
    yield from of_changes(findings)
    extremes = list(_of_extremes(analysis))
    yield from extremes
    if (share := findings.mismatched_holdout_share) is not None:
        message = (
            f"The holdout has {share:.1%} of the subjects with an outcome, and should have "
            f"{findings.settings.holdout_share:.1%}, so no lift is given. Check that feedback and "
            "activation do not depend on the arm."
        )
        yield Caution(code="holdout_share", message=message)
    large = large_outcomes(findings.table.own.sum(axis=1))
    if (
        findings.table.tally.count >= _MIN_OUTCOMES_FOR_TAILS
        and 0 < large < _FEW_LARGE
        and not extremes
    ):
        message = (
            "A handful of outcomes make up most of the variance, so the intervals are wide, and "
            "much larger outcomes may be still to come. More traffic helps, and so does capping "
            "the outcome before it is sent."
        )
        yield Caution(code="too_few_large_outcomes", message=message)


def _of_missing_outcomes(analysis: Analysis) -> Iterator[Caution]:
    for arm, (share, others, silent_for) in analysis.findings.missing.items():
        if silent_for:
            message = f"{quoted(arm)} is silent: its last {silent_for:,} decisions got no feedback."
            yield Caution(code="arm_silent", message=message, arm=arm)
        else:
            message = (
                f"{quoted(arm)} is missing about {share:.0%} of its outcomes, against {others:.0%} "
                "for the other arms, so it cannot be compared and no lift is given. If silence is "
                "an outcome, set `feedback.default`."
            )
            yield Caution(code="arm_missing_outcomes", message=message, arm=arm)
    covers = analysis.covers
    for outage in analysis.outages:
        if covers is None or (outage[FIRST] < covers.end and outage[LAST] >= covers.start):
            message = (
                f"Feedback stopped for most of the {outage[HIGHEST] - outage[LOWEST] + 1:,} "
                f"requests made {period(int(outage[FIRST]), int(outage[LAST]))}, and they got the "
                "default. The verdict, the estimates and the lift leave them out. To take them out "
                "of the plain means and the learner too, void them."
            )
            yield Caution(code="feedback_gap", message=message)


def _of_one_outcome(analysis: Analysis) -> Iterator[Caution]:
    """Warn if all outcomes are equal, as when a page reports clicks and nothing else."""
    traffic, feedback = analysis.experiment.traffic, analysis.experiment.settings.feedback
    if feedback.waits_for_window or not MIN_UNANSWERED <= traffic.settled < traffic.decisions / 2:
        return
    values = {size for own in sizes(analysis).values() for size, count in own.items() if count}
    if len(values) == 1:
        message = (
            f"Every outcome so far is {figure(values.pop())}, and most decisions have none, so "
            "the arms cannot be told apart. If only successes are reported, set `feedback.default`."
        )
        yield Caution(code="one_outcome_only", message=message)


def of_changes(findings: Findings) -> Iterator[Caution]:
    table, leader = findings.table, findings.leader
    for change in (
        {one.arm: one for one in leader.changes if one.was_ahead}.values() if leader else ()
    ):
        arm, time = quoted(change.arm), moment(table.start_of(change.period))
        if change.means:
            before, after = figures(*change.means)
            message = (
                f"{arm} got far worse at about {time}: its mean went from {before} to {after}."
            )
        elif table.outcomes[change.period] > _LONG_AGO * table.outcomes[-1] and change.rival:
            message = (
                f"{arm} was better than {quoted(change.rival)} until about {time}, and then lost "
                "that lead."
            )
        else:
            continue
        if change.arm != findings.winner and change.arm in findings.arms:
            yield Caution(code="arm_overtaken", message=message, arm=change.arm)


def _of_extremes(analysis: Analysis) -> Iterator[Caution]:
    evidence = analysis.evidence
    for arm, count in evidence.current().series.set_aside.items():
        if count >= _EXTREMES:
            message = (
                f"{count:,} outcomes of {quoted(arm)} are so extreme that they may be false. Its "
                "plain mean counts them; the estimates, the lift and the verdict do not."
            )
            yield Caution(code="extreme_outcomes", message=message, arm=arm)
    if evidence.contamination:
        return
    every: Counter[float] = Counter()
    for own in sizes(analysis).values():
        every.update(own)
    for extreme in evidence.extremes():
        if dominates_variance(every, extreme.outcome):
            message = (
                f"One outcome of {quoted(extreme.arm)}, {figure(extreme.outcome)}, outweighs all "
                "the others together. If it is a mistake, void the decision "
                f"`{extreme.decision_id}`. Without it and the decisions near it, "
                f"{_outcome(replace(analysis, without=extreme.number).findings)}."
            )
            yield Caution(
                code="extreme_outcomes",
                message=message,
                arm=extreme.arm,
                decision_id=extreme.decision_id,
            )


def _outcome(findings: Findings) -> str:
    if findings.winner:
        return f"{quoted(findings.winner)} is proven best"
    if findings.leader:
        return f"{quoted(findings.leader.arm)} leads, which is not proven"
    return "nothing can be said yet"
