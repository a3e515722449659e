"""One seeded run of a world through `Bandit`, which uses the service's own choices and report."""

import heapq
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from random import Random
from typing import Any, NamedTuple

from benchmarks.local.stale import LocalPolicyBandit
from benchmarks.verdict.truth import Truth
from benchmarks.verdict.world import Audience, World, log_normal
from longarm import Bandit
from longarm.reports.schemas import Report
from longarm_client import Decision

LOOKS = 20

_AT_ONCE = 25
"""Requests are made in batches of this size, at the time of the batch's last request."""
_VISITS_APART = 100
_LEARNERS = [{"kind": "auto"}, {"kind": "thompson"}, {"kind": "auto"}, {"kind": "uniform"}]


@dataclass(frozen=True)
class Variant:
    """The settings and the noise that a run adds to its world. The world's own settings win."""

    settings: Mapping[str, Any] = field(default_factory=dict)
    late: bool = False
    revenue: bool = False
    stale: int = 0
    """If not 0, an SDK decides, and each policy makes this many decisions."""

    @classmethod
    def crossed(cls, world: World, number: int) -> "Variant":
        """The variant with this number. Any 40 consecutive numbers give every combination."""
        way, rest = number % 5, number // 5
        settings: dict[str, Any] = {"learner": _LEARNERS[way]} if way < 4 else {"goal": "decide"}
        if rest & 1:
            settings["holdout"] = {"arm": world.arms[0], "share": 0.2}
        return cls(settings, late=bool(rest & 2), revenue=bool(rest & 4))


class _Visit(NamedTuple):
    time: int
    audience: Audience
    subject: str
    number: int
    """Which of the subject's visits this is, counted from 0."""


class Run:
    def __init__(self, world: World, variant: Variant, seed: int) -> None:
        self._world, self._variant, self._draw = world, variant, Random(f"{world.name} {seed}")
        self._settings: dict[str, Any] = {**variant.settings, **world.settings, "seed": seed}
        if "factors" not in self._settings:
            self._settings["arms"] = [arm for arm in world.arms if arm not in world.joins]
        self._now, self._feedback = 0, self._settings.get("feedback", {})
        if variant.stale:
            self.bandit: Bandit = LocalPolicyBandit(
                variant.stale, clock=lambda: self._now, **self._settings
            )
        else:
            self.bandit = Bandit(clock=lambda: self._now, **self._settings)
        self._brings_arms = any(len(one.means) < len(world.arms) for one in world.audiences)
        self._agenda: list[tuple[float, str, float]] = []
        self._subjects: dict[str, tuple[str, float]] = {}
        self._seen: set[str | None] = set()
        self.truth = Truth(world, self._settings.get("tolerance"))
        self.lag = 0
        """How far the report may lag behind, while it waits for outcomes that are still to come."""

    def looks(self, count: int = LOOKS) -> Iterator[tuple[int, Report]]:
        world, bandit = self._world, self.bandit
        by = next(iter(self._settings.get("segments", ())), None)
        for self._now in range(_AT_ONCE, world.decisions + 1, _AT_ONCE):
            now = self._now
            if joining := [arm for arm, time in world.joins.items() if time == now - _AT_ONCE]:
                bandit.update(arms=joining)
            visits = [self._visit(time + 1) for time in range(now - _AT_ONCE, now)]
            for visit, decision in zip(
                visits, bandit.act_batch(map(self._request, visits)), strict=True
            ):
                assert isinstance(decision, Decision), decision
                self._respond(visit, decision)
            due = []
            while self._agenda and self._agenda[0][0] <= now:
                _, decision_id, outcome = heapq.heappop(self._agenda)
                due.append(
                    {"decision": decision_id, "loss" if world.sign < 0 else "reward": outcome}
                )
            bandit.feedback_batch(due)
            if now % (world.decisions // count) == 0:
                yield now, Report.model_validate(bandit.report(by=by))

    def _visit(self, time: int) -> _Visit:
        world, draw = self._world, self._draw
        [audience] = draw.choices(world.audiences, [one.share for one in world.audiences])
        if draw.random() < world.placeholder:
            return _Visit(time, audience, "undefined", 0)
        # Subjects arrive steadily, and each comes back after a while.
        arrival, visit = divmod(time, world.visits)
        if (number := arrival - visit * (_VISITS_APART // world.visits)) < 0:
            return _Visit(time, audience, f"once{time}", 0)
        return _Visit(time, audience, f"s{number}", visit)

    def _request(self, visit: _Visit) -> dict[str, Any]:
        request: dict[str, Any] = {
            "context": visit.audience.context,
            "subject": visit.subject,
            "distribution": True,
        }
        if self._brings_arms:
            request["arms"] = list(visit.audience.means)
        positions = len(self._world.attention)
        return request | {"count": positions} if positions > 1 else request

    def _respond(self, visit: _Visit, decision: Decision) -> None:
        # The subject's earlier decision is still open, and was returned again.
        if decision.decision_id in self._seen:
            return
        self._seen.add(decision.decision_id)
        world, draw, is_first = self._world, self._draw, visit.subject not in self._subjects
        first, habit = self._subjects.setdefault(
            visit.subject, (decision.arm, log_normal(world.habit)(1, draw))
        )
        carried = world.carry_over(first, visit.number) if world.carry_over else 1
        assert decision.distribution is not None
        means = {arm: visit.audience.mean(arm, visit.time) * habit for arm in decision.distribution}
        page = decision.ranking or [decision]
        if not decision.holdout:
            self.truth.note_offer(visit.time, means)
            if (control := self._settings.get("holdout", {}).get("arm")) in means and len(
                means
            ) > 1:
                # Below the first position, the drawn arms' means are used in place of the
                # expectation.
                top = sum(
                    probability * means[arm] for arm, probability in decision.distribution.items()
                )
                own, fixed = [top, *(means[one.arm] for one in page[1:])], {control: 0} | means
                mean = sum(seen * one for seen, one in zip(world.attention, own, strict=True))
                usual = sum(
                    seen * means[arm] for seen, arm in zip(world.attention, fixed, strict=False)
                )
                units = is_first if self._feedback.get("combine") == "sum" else 1
                self.truth.note_lift(visit.time, carried * mean, usual, units)
        for one, seen in zip(page, world.attention, strict=True):
            is_seen = seen == 1 or draw.random() < seen
            self._schedule(
                visit.time, one, world.outcome(carried * means[one.arm], draw) if is_seen else 0.0
            )

    def _schedule(self, time: int, decision: Decision, outcome: float) -> None:
        world, draw, arm = self._world, self._draw, decision.arm
        delay = world.delay(arm, outcome, draw) if world.delay else 0.0
        if self._variant.revenue:
            outcome = log_normal(0.5)(outcome, draw)
        sent = world.reported(arm, time, outcome, draw) if world.reported else outcome
        if self._feedback:
            self.lag = 3 * self._feedback["window_seconds"]
        elif self._variant.late:
            # Every other arm reports more slowly.
            delay += draw.uniform(0, 100 if world.arms.index(arm) % 2 else 300)
        if sent is not None:
            assert decision.decision_id
            self.lag = max(self.lag, round(3 * delay))
            heapq.heappush(self._agenda, (time + max(delay, 0), decision.decision_id, sent))


@dataclass(frozen=True)
class RunClaims:
    wrong_verdicts: tuple[str, ...]
    missed_intervals: tuple[str, ...]
    named_at: int | None
    """The first look that named the true winner, or rightly said that it depends on the segment."""
    is_withdrawn: bool
    """Whether a later look withdrew that verdict although it was still true."""


def play(world: World, variant: Variant, seed: int) -> RunClaims:
    run, named_at, named, is_withdrawn = Run(world, variant, seed), None, None, False
    wrong: dict[str, int] = {}
    missed: dict[str, int] = {}
    for time, report in run.looks():
        for found, check in (
            (wrong, run.truth.wrong_verdicts),
            (missed, run.truth.missed_intervals),
        ):
            for claim in check(report, time, run.lag):
                found.setdefault(claim, time)
        is_right, best = _is_right(run, world, report, time), run.truth.best(world.audiences, time)
        is_withdrawn |= named_at is not None and named == best and not is_right and world.is_still
        if named_at is None and is_right:
            named_at, named = time, best
    claims = (tuple(f"{what} at {when}" for what, when in one.items()) for one in (wrong, missed))
    return RunClaims(next(claims), next(claims), named_at, is_withdrawn)


def first_named(world: World, variant: Variant, seed: int, looks: int) -> int | None:
    """The time of the first right verdict. The run stops there, so many looks cost little."""
    run = Run(world, variant, seed)
    return next((time for time, one in run.looks(looks) if _is_right(run, world, one, time)), None)


def _is_right(run: Run, world: World, report: Report, time: int) -> bool:
    if report.segments:
        return report.verdict.code == "depends_on_context"
    if report.factors:
        name, factor = next(iter(report.factors.items()))
        return factor.verdict.arm in run.truth.best_levels(name)
    arm = report.verdict.arm
    return arm is not None and arm == run.truth.best(world.audiences, time)
