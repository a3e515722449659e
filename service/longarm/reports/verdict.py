"""Is it working, and what should be shipped? It claims only what the evidence supports now."""

from collections.abc import Mapping, Sequence

from longarm.decisions.findings import Findings
from longarm.reports.lift import LiftFindings
from longarm.reports.schemas import Lift, Verdict, VerdictCode
from longarm.reports.wording import figure, figures, listed, quoted, segment_name
from longarm.statistics.arm_sums import PLAYED, Y
from longarm.statistics.leader import Lead

_FAVOURED = 0.75
_TOO_MANY = 1e12


def judge(
    findings: Findings, lifts: LiftFindings, shares: Mapping[str, float], harmed: Sequence[str]
) -> Verdict:
    """`harmed` are the metrics that are proven worse than the holdout's."""
    harm = harmed and f"the learner is proven worse than the holdout in {quoted(*harmed)}"
    but = f", but {harm}" if harmed else ""
    lift = lifts.lift if lifts.lift and (lifts.lift.low > 0 or lifts.lift.high < 0) else None
    better = lift is not None and findings.settings.sign * lift.estimate > 0
    # The first gain that it names carries the harm, so that neither is quoted without the other.
    code, sentence, arm = _on_arms(findings, "" if better and not lifts.has_reversed else but)
    if lift and lifts.has_reversed:
        sentence += " The whole run’s difference from the holdout has not held lately."
    elif lift:
        on_lift = f"{_on_lift(findings, lift, better)}{but if better else ''}."
        if better and code == "depends_on_context":
            sentence += f" {on_lift}"
        else:
            sentence = on_lift if code == "too_early" else f"{on_lift} {sentence}"
            code = "beats_holdout" if better else "trails_holdout"
    if harmed and but not in sentence:
        sentence += f" Also, {harm}."
    if arm and (limited := findings.settings.limited_metrics()):
        sentence += f" That is without regard to the limit on {quoted(*limited)}."
    needed, lead = None, findings.lead
    if findings.settings.shadow:
        sentence += " In shadow everyone gets the baseline, which adds nothing to this evidence."
    elif code == "too_early" and lead and not (lead.was_proven or lead.arm in findings.unreliable):
        needed = _decisions_needed(findings, lead)
        sentence += _what_would_help(findings, lead, shares, needed)
    return Verdict(code=code, sentence=sentence, arm=arm, decisions_needed=needed)


def _on_arms(findings: Findings, but: str) -> tuple[VerdictCode, str, str | None]:
    lead, settings = findings.lead, findings.settings
    if key := findings.dividing_key:
        winners = {label: part.winner for label, part in findings.segments[key].items()}
        return "depends_on_context", _on_segments(key, winners, findings.winner), None
    if lead is None or not (findings.winner or findings.tied):
        return "too_early", f"Too early to tell: {_why_not(findings)}.", None
    if where := findings.doubtful_segment:
        sentence = (
            f"Too early to tell: {quoted(lead.arm)} does well on average, but perhaps not where "
            f"{where[0]} is {segment_name(where[1])}."
        )
        return "too_early", sentence, None
    if not findings.tied:
        return "best_arm", _on_winner(findings, lead, but), lead.arm
    rest = ", and the other arms are worse" if len(findings.tied) < len(findings.arms) else ""
    sentence = (
        f"No difference that matters: {quoted(*findings.tied)} are within "
        f"{figure(settings.tolerance or 0)} of each other in mean {settings.objective}{rest}."
    )
    return "no_difference", sentence, None


def _why_not(findings: Findings) -> str:
    lead = findings.lead
    if lead and lead.arm in findings.unreliable:
        return f"too many outcomes of {quoted(lead.arm)} are missing to judge it"
    if not (lead and lead.was_proven):
        return "no arm is proven better than all the others yet"
    if lead.in_doubt:
        return f"{quoted(lead.arm)} was ahead, but its latest outcomes do not bear that out"
    if untried := lead.untried():
        return (
            f"{quoted(lead.arm)} was proven best, but {quoted(*untried)} had next to no chance "
            "lately, and may have changed. An exploration floor keeps a verdict up to date"
        )
    return (
        f"{quoted(lead.arm)} does best decision by decision, but the holdout does not show that "
        "gain over all of a subject’s visits"
    )


def _on_winner(findings: Findings, lead: Lead, but: str) -> str:
    sentence = f"{quoted(lead.arm)} has the best mean {findings.settings.objective}"
    if findings.tally.lower:
        sentence += " in the first position"
    if findings.settings.learner.share_of_lies:
        sentence += ", extreme outcomes aside"
    sentence += f": it is proven better than every other active arm{but}."
    table = findings.table
    own = table.means()[table.arms.index(lead.arm)]
    if own.size >= 1 and table.own[Y].sum() / table.own[PLAYED].sum() > own.value + own.radius():
        sentence += " But the learner’s mix of arms has done better than it would have alone."
    if untried := lead.untried(below=1):
        sentence += f" A recent change in {quoted(*untried)} would not show, for lack of traffic."
    return sentence


def _on_segments(key: str, winners: dict[str, str | None], overall: str | None) -> str:
    places: dict[str, list[str]] = {}
    for label, arm in winners.items():
        if arm is not None:
            places.setdefault(arm, []).append(segment_name(label))
    parts = [f"{quoted(arm)} for {listed(labels)}" for arm, labels in places.items()]
    if overall is not None and overall not in places:
        parts.append(f"{quoted(overall)} on average")
    return f"The best arm depends on {key}: it is {'; '.join(parts)}."


def _on_lift(findings: Findings, lift: Lift, better: bool) -> str:
    size, near, far = figures(abs(lift.estimate), *sorted((abs(lift.low), abs(lift.high))))
    percent = f", or {figure(100 * abs(lift.relative.estimate))}%" if lift.relative else ""
    side = "higher" if lift.estimate > 0 else "lower"
    return (
        f"The learner {'beats' if better else 'does worse than'} the holdout: its "
        f"{findings.settings.objective} per {lift.per} is {side} "
        f"by {size} (95% interval {near} to {far}){percent}"
    )


def _decisions_needed(findings: Findings, lead: Lead) -> int | None:
    outcomes, holdout = lead.outcomes_needed(findings.settings.tolerance), findings.settings.holdout
    if not outcomes or outcomes > _TOO_MANY or findings.settings.paused_on is not None:
        return None
    count = findings.tally.count
    useful = (1 - holdout.share if holdout else 1) * max(count - findings.tally.lower, 1) / count
    return max(int(float(f"{outcomes / useful:.2g}")), 10)


def _what_would_help(
    findings: Findings, lead: Lead, shares: Mapping[str, float], needed: int | None
) -> str:
    settings, text = findings.settings, ""
    if settings.paused_on is not None:
        return text
    if (share := shares.get(lead.arm, 0)) >= _FAVOURED:
        text += f" {quoted(lead.arm)} gets {share:.0%} of the recent picks."
    if needed:
        text += f" It may take about {needed:,} more decisions."
    if apart := lead.never_together():
        return (
            f"{text} {quoted(lead.arm)} cannot be compared with {quoted(*apart)}: they were not "
            "offered together, or the offers change among too many arms."
        )
    if lead.unseen:
        return f"{text} No outcome has come yet from a request that offered {quoted(*lead.unseen)}."
    if (
        settings.goal == "earn"
        and not settings.limited_metrics()
        and (share >= _FAVOURED or lead.untried(below=1))
        and findings.tally.count > 200
    ):
        text += " With the goal “decide”, the others would be tried more, for a verdict sooner."
    return text
