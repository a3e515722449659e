"""Writes the verdict: its code, and the sentence that says what is known and what to ship."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from longarm.common.instants import to_datetime
from longarm.experiments.settings import ExperimentSettings
from longarm.learners.base import Explanation
from longarm.reports.lift import LiftFindings
from longarm.reports.metrics import MetricFindings
from longarm.reports.schemas import Caveat, Lift, Verdict, VerdictCode
from longarm.reports.wording import figure, figures, listed, period, quoted, segment_name
from longarm.verdict.findings import Findings, Reason, Tie
from longarm.verdict.leader import LeaderComparison
from longarm.verdict.sums import PLAYED
from longarm.verdict.tally import COUNT, REQUESTS

_FAVOURED = 0.75
"""The sentence mentions the leader's share of the traffic once it is at least this high."""
_TOO_MANY = 1e12
_OUTCOMES_BEFORE_ADVICE = 200
"""With fewer outcomes, uneven shares of traffic may be noise, so they are not mentioned."""
_INFLUENTIAL_SHARE = 0.05
"""The sentence names a context key if it decides at least this share of the learner's choices."""


@dataclass(frozen=True)
class VerdictWriter:
    findings: Findings
    settings: ExperimentSettings
    lifts: LiftFindings = field(default_factory=LiftFindings)
    metrics: Sequence[MetricFindings] = ()
    shares: Mapping[str, float] = field(default_factory=dict)
    explanation: Explanation = field(default_factory=Explanation)
    factor: str | None = None
    """For a verdict on a factor, the factor's name. The findings' arms are then its levels."""
    is_live: bool = True
    """Whether more decisions are to come. False in a report on a range of dates."""

    def verdict(self) -> Verdict:
        findings, lifts, settings = self.findings, self.lifts, self.settings
        harmed = [metric.name for metric in self.metrics if metric.harm]
        harm = harmed and f"the learner is proven worse than the holdout in {quoted(*harmed)}"
        but, lift = f", but {harm}" if harmed else "", lifts.lift if lifts.direction else None
        better = lifts.direction == settings.sign
        # The harm is attached to the first gain in the text, so that neither is quoted alone.
        code, sentence = self._on_arms("" if better and not lifts.has_reversed else but)
        arm, leader, needed = findings.winner if code == "best_arm" else None, findings.leader, None
        if code == "too_early" and leader and findings.reason is Reason.UNPROVEN and self.is_live:
            needed = self._decisions_needed(leader)
            sentence += self._what_would_help(leader, needed)
        if lift and lifts.has_reversed:
            sentence += " The learner’s difference from the holdout has reversed lately."
        elif lift:
            on_lift = f"{self._on_lift(lift, better)}{but if better else ''}."
            if better and code == "depends_on_context":
                sentence += f" {on_lift}"
            else:
                on_arms = self._best_guess() if code == "too_early" else f" {sentence}"
                sentence, needed = on_lift + on_arms, None
                code = "beats_holdout" if better else "trails_holdout"
        if harmed and but not in sentence:
            sentence += f" Also, {harm}."
        if arm and (limited := settings.limits()):
            sentence += f" That does not take into account the limit on {quoted(*limited)}."
        if settings.shadow and self.is_live:
            sentence += (
                " In shadow mode everyone gets the baseline, so the evidence is not growing."
            )
        return Verdict(
            code=code,
            sentence=sentence,
            arm=arm,
            decisions_needed=needed,
            risk=leader.risk if leader and not findings.incomplete_arms else None,
            since=to_datetime(leader.since) if leader else None,
            until=to_datetime(leader.until) if leader and arm else None,
            caveats=list(self._caveats()) if arm else [],
        )

    def _caveats(self) -> Iterator[Caveat]:
        if any(metric.better_than_winner for metric in self.metrics):
            yield "worse_in_a_metric"
        if self.findings.doubtful_segment:
            yield "may_trail_in_a_segment"
        if self._against_the_learner:
            yield "may_trail_the_learner"

    @property
    def _noun(self) -> str:
        return "level" if self.factor else "arm"

    def _on_arms(self, but: str) -> tuple[VerdictCode, str]:
        findings = self.findings
        if key := findings.dividing_key:
            winners = {label: part.winner for label, part in findings.segments[key].items()}
            return "depends_on_context", _on_segments(key, winners, findings.winner)
        if findings.leader and findings.winner:
            return "best_arm", self._on_winner(findings.leader, but)
        if findings.tie:
            return "no_difference", self._on_tie(findings.tie)
        return "too_early", f"Too early to tell: {self._why_not()}.{self._best_guess()}"

    def _why_not(self) -> str:
        findings = self.findings
        name = quoted(findings.leader.arm) if findings.leader else ""
        if findings.reason is Reason.MISSING_OUTCOMES:
            return (
                f"too many outcomes of {quoted(*findings.incomplete_arms)} are missing for a fair "
                "comparison"
            )
        if findings.reason is Reason.MAY_COST_LATER_VISITS:
            return (
                f"{name} does best decision by decision, but the holdout does not show that gain "
                "over all of a subject’s visits"
            )
        if not name:
            return f"there are no complete outcomes to compare the {self._noun}s by yet"
        return f"no {self._noun} is proven better than all the others yet"

    def _best_guess(self) -> str:
        findings, leader = self.findings, self.findings.leader
        if not (leader and findings.reason is Reason.UNPROVEN and leader.has_evidence):
            return ""
        probability = findings.best_probabilities[leader.arm]
        odds = "over 99%" if probability > 0.99 else f"about {probability:.0%}"
        text = (
            f" The best guess, which is not a proof, is {quoted(leader.arm)}: its chance of being "
            f"the best is {odds}"
        )
        if not (risk := leader.risk):
            return f"{text}."
        return (
            f"{text}, and choosing it now could cost up to {figure(risk)} in mean "
            f"{self.settings.objective}."
        )

    def _on_winner(self, leader: LeaderComparison, but: str) -> str:
        sentence = f"{quoted(leader.arm)} has the best mean {self.settings.objective}"
        if leader.table.tally.plain[:, REQUESTS].sum() < leader.table.tally.count:
            sentence += " in the first position"
        if self.settings.learner.false_feedback_share:
            sentence += ", leaving out extreme outcomes"
        worse = [(one.name, found[0]) for one in self.metrics if (found := one.better_than_winner)]
        if worse:
            harms = listed([f"{quoted(rival)} in {quoted(name)}" for name, rival in worse])
            but = f", but it is proven worse than {harms}{but.replace(', but', ', and', 1)}"
        sentence += f": it is proven better than every other active {self._noun}{but}."
        others = (
            ", with the other factors held equal"
            if self.factor and len(self.settings.factors) > 1
            else ""
        )
        when = period(leader.since, leader.until)
        sentence += f" That is on average over the decisions made {when}{others}"
        if untried := leader.untried():
            sentence += (
                f". A later change in {quoted(*untried)} would not show, for lack of traffic."
            )
        elif seldom := leader.seldom_tried():
            sentence += (
                f", and nothing since shows a change. One in {quoted(*seldom)} would be slow to "
                "show, for lack of traffic."
            )
        else:
            sentence += ", and nothing since shows a change."
        if where := self.findings.doubtful_segment:
            sentence += f" But it may not be the best where {where[0]} is {segment_name(where[1])}."
        return sentence + self._against_the_learner

    @cached_property
    def _against_the_learner(self) -> str:
        """A sentence on what the winner alone would lose against a learner that uses the context.
        It is empty if there is no sign of such a loss."""
        if self.factor or not (leader := self.findings.leader):
            return ""
        keys = [key for key, share, _ in self.explanation.influences if share >= _INFLUENTIAL_SHARE]
        loss = self.findings.loss_of_one_arm()
        if not (keys or (loss and loss.low > 0)):
            return ""
        by = quoted(*keys) if keys else "the context"
        text = f" But the learner picks by {by}, and giving {quoted(leader.arm)} to everyone"
        if loss is None:
            return f"{text} may do worse than the learner."
        size, low, high = figures(loss.estimate, loss.low, loss.high)
        if loss.high <= 0:
            return ""
        if loss.estimate <= 0:
            return f"{text} could lose up to {high} per decision by comparison."
        return (
            f"{text} would lose about {size} per decision by comparison "
            f"(95% interval {low} to {high})."
        )

    def _on_tie(self, tie: Tie) -> str:
        leader, *near = tie.arms
        objective, within = self.settings.objective, figure(tie.within)
        is_all = len(tie.arms) == len(self.findings.arms)
        rest = "" if is_all else f", and the other {self._noun}s are worse"
        if len(near) == 1:
            alike = f"{quoted(*sorted(tie.arms))} are within {within} of each other"
        else:
            alike = f"{quoted(*near)} are within {within} of {quoted(leader)}"
        if not tie.is_planned_end:
            return f"No difference that matters: {alike} in mean {objective}{rest}."
        return (
            f"The planned {self.settings.planned_decisions:,} decisions showed no difference "
            f"larger than {within}: {alike} in mean {objective}{rest}. If one must be chosen, the "
            f"best guess is {quoted(leader)}."
        )

    def _on_lift(self, lift: Lift, better: bool) -> str:
        size, near, far = figures(abs(lift.estimate), *sorted((abs(lift.low), abs(lift.high))))
        percent = f", or {figure(100 * abs(lift.relative.estimate))}%" if lift.relative else ""
        side = "higher" if lift.estimate > 0 else "lower"
        return (
            f"The learner {'beats' if better else 'does worse than'} the holdout: its "
            f"{self.settings.objective} per {lift.per} is {side} "
            f"by {size} (95% interval {near} to {far}){percent}"
        )

    def _decisions_needed(self, leader: LeaderComparison) -> int | None:
        outcomes, settings, table = (
            leader.outcomes_needed(self.settings.tolerance),
            self.settings,
            leader.table,
        )
        if (
            not outcomes
            or outcomes > _TOO_MANY
            or settings.paused_on is not None
            or settings.shadow
        ):
            return None
        recent = table.recent
        useful = table.own[PLAYED, recent:].sum() / table.tally.plain[recent:, COUNT].sum()
        return max(int(float(f"{outcomes / useful:.2g}")), 10) if useful > 0 else None

    def _what_would_help(self, leader: LeaderComparison, needed: int | None) -> str:
        settings, text = self.settings, ""
        if settings.paused_on is not None or settings.shadow:
            return text
        has_enough_data = leader.table.tally.count > _OUTCOMES_BEFORE_ADVICE
        is_favoured = (share := self.shares.get(leader.arm, 0)) >= _FAVOURED
        if is_favoured and has_enough_data:
            text += f" {quoted(leader.arm)} gets {share:.0%} of the recent picks."
        if needed:
            text += f" A proof may take about {needed:,} more decisions."
        if apart := leader.never_together():
            return (
                f"{text} {quoted(leader.arm)} cannot be compared with {quoted(*apart)}: they were "
                "not offered together, or the offers change among too many arms."
            )
        if leader.unseen:
            return (
                f"{text} No outcome has come yet from a request that offered "
                f"{quoted(*leader.unseen)}."
            )
        is_slow = is_favoured or leader.untried()
        if settings.goal == "earn" and not settings.limits() and is_slow and has_enough_data:
            text += " With the goal “decide”, a verdict would come sooner."
        return text


def _on_segments(key: str, winners: dict[str, str | None], overall: str | None) -> str:
    places: dict[str, list[str]] = {}
    for label, arm in winners.items():
        if arm is not None:
            places.setdefault(arm, []).append(segment_name(label))
    parts = [f"{quoted(arm)} for {listed(labels)}" for arm, labels in places.items()]
    if overall is not None and overall not in places:
        parts.append(f"{quoted(overall)} on average")
    return f"The best arm depends on {key}: it is {'; '.join(parts)}."
