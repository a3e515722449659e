"""What a report counts, over the whole run or over a range of dates."""

import math
from collections import Counter
from collections.abc import Mapping

from longarm.decisions.findings import Analysis
from longarm.decisions.model import OBJECTIVE
from longarm.decisions.readers.learning import Learning, Treated
from longarm.experiments.traffic import SoFar
from longarm.reports.arms import Counts, all_sums, recent_shares
from longarm.reports.snapshot import Snapshot
from longarm.reports.totals import ArmSums, Totals
from longarm.verdict.grid import DAY
from longarm.verdict.missing import beyond_sampling


def of_arms(snapshot: Snapshot, analysis: Analysis) -> dict[str, Counts]:
    traffic, by_arm = snapshot.experiment.traffic, snapshot[Totals].sums.by_arm
    imported = (name for name, sums in by_arm.items() if sums.imported)
    configured = (arm.name for arm in snapshot.experiment.settings.arms)
    names, by_size = dict.fromkeys([*configured, *traffic.by_arm, *imported]), sizes(analysis)
    if analysis.covers:
        by_arm, shares = all_sums(analysis.tally()), recent_shares(analysis.findings)
        unanswered = analysis.unanswered
        missing = dict(
            zip(unanswered.arms, map(round, unanswered.missing.sum(axis=0)), strict=True)
        )
        made = {arm: missing.get(arm, 0) + by_arm.get(arm, ArmSums()).count for arm in names}
        treated: Mapping[str, Treated] = {}
    else:
        made, missing = Counter(traffic.by_arm) + Counter(traffic.voided_by_arm), traffic.missing
        shares, treated = traffic.recent_shares(), snapshot[Learning].by_arm
    return {
        arm: Counts(
            sums,
            made.get(arm, 0) + sums.imported,
            beyond_sampling(missing.get(arm, 0), sums.unsampled, analysis.waits.answered.heaviest),
            shares.get(arm, 0.0),
            own.clipped,
            own.skipped,
            by_size.get(arm, {}),
            None if analysis.covers else traffic.so_far.get(arm, SoFar()).total,
        )
        for arm in names
        for sums, own in [(by_arm.get(arm, ArmSums()), treated.get(arm, Treated()))]
    }


def of_decisions(snapshot: Snapshot, analysis: Analysis) -> dict[str, int]:
    """The counts at the top level of the report, by field name."""
    experiment, sums = snapshot.experiment, snapshot[Totals].sums
    if analysis.covers:
        unanswered, learned = analysis.unanswered, analysis.tally().count
        window = experiment.catalog.terms.window + experiment.catalog.terms.lag
        missing = round(unanswered.missing.sum())
        expired = round(unanswered.between(0, analysis.now - window).missing.sum())
        expired = min(
            max(expired, missing - experiment.traffic.pending), experiment.traffic.expired
        )
        counts = {"learned": learned, "pending": missing - expired, "expired": expired}
        none = dict.fromkeys(
            ["voided", "forgotten", "imported", "deferred", "switched", "dropped"], 0
        )
        return {"decisions": learned + missing, **counts, **none}
    traffic, forgotten = experiment.traffic, experiment.sources.forgotten
    counted = sums.count - sums.imported + sums.unreported
    left_out = max(traffic.voided + traffic.settled - forgotten - counted, 0)
    return {
        "decisions": traffic.decisions + traffic.voided + sums.imported,
        "learned": sums.count,
        "pending": traffic.pending,
        "expired": traffic.expired + sums.unreported,
        "voided": left_out if Totals in snapshot.readers else 0,
        "forgotten": forgotten,
        "imported": sums.imported,
        "deferred": traffic.deferred,
        "switched": traffic.switched,
        "dropped": snapshot.dropped,
    }


def so_far(snapshot: Snapshot, analysis: Analysis) -> float | None:
    """The total reported for pending decisions. It is not kept by date, so a range gets None."""
    by_arm = snapshot.experiment.traffic.so_far
    return None if analysis.covers else math.fsum(own.total for own in by_arm.values())


def sizes(analysis: Analysis, name: str = OBJECTIVE) -> dict[str, Mapping[float, int]]:
    """For each arm, how many outcomes had each rounded value. These counts are kept by day, so a
    range that does not consist of whole days gets none."""
    histogram, evidence = analysis.evidence.current(name).histogram, analysis.evidence
    if (covers := analysis.covers) is None:
        found = {arm: Counter(counts) for arm, counts in histogram.counts().items()}
        for arm, counts in (
            evidence.imported[name].counts() if name in evidence.imported else {}
        ).items():
            found.setdefault(arm, Counter()).update(counts)
        return dict(found)
    days = histogram.counts(max(covers.start // DAY, 0), (covers.end - 1) // DAY)
    due = all_sums(analysis.tally(name))
    return {
        arm: own
        for arm, own in days.items()
        if arm in due
        and abs(sum(own.values()) - due[arm].count - due[arm].unsampled) <= due[arm].unsampled / 20
    }
