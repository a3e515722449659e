"""One seeded run of a world, through the service's own choosing, readers and report."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

from benchmarks.in_memory import InMemory
from benchmarks.local.stale import Stale
from benchmarks.verdict.truth import Truth
from benchmarks.verdict.world import Audience, World, log_normal
from longarm.common.instants import SECOND
from longarm.decisions.lifecycle import Event, FeedbackGiven, WindowEnded
from longarm.decisions.model import OBJECTIVE, Decision
from longarm.decisions.questions import Shape
from longarm.experiments.arms import OfferedArm
from longarm.experiments.settings import ExperimentSettings
from longarm.reports.schemas import Report

LOOKS = 20

_VISITS_APART = 100
_LEARNERS = [{"kind": "auto"}, {"kind": "thompson"}, {"kind": "auto"}, {"kind": "uniform"}]


@dataclass(frozen=True)
class Variant:
    """What a run changes of its world, unless the world has its own."""

    settings: Mapping[str, Any] = field(default_factory=dict)
    late: bool = False
    revenue: bool = False
    stale: int = 0
    """If not 0, an SDK decides, and each policy makes this many decisions."""

    @classmethod
    def crossed(cls, world: World, number: int) -> "Variant":
        """Any 40 runs in a row have every combination."""
        way, rest = number % 5, number // 5
        settings: dict[str, Any] = {"learner": _LEARNERS[way]} if way < 4 else {"goal": "decide"}
        if rest & 1:
            settings["holdout"] = {"arm": world.arms[0], "share": 0.2}
        return cls(settings, late=bool(rest & 2), revenue=bool(rest & 4))


class Run:
    def __init__(self, world: World, variant: Variant, seed: int) -> None:
        self._world, self._variant, self._draw = world, variant, Random(f"{world.name} {seed}")
        self._settings = {**variant.settings, **world.settings}
        first, every = self._settings_at(0), variant.stale
        self._service = Stale(first, seed, every) if every else InMemory(first, seed)
        self._brings_arms = any(len(one.means) < len(world.arms) for one in world.audiences)
        self._agenda: list[tuple[float, int, Decision, Event]] = []
        self._subjects: dict[str, tuple[Decision, float]] = {}
        self.truth = Truth(world, self._service.experiment.settings.tolerance)
        self.lag = 0
        """How far back a report may have to stop, for outcomes that are still on their way."""

    def looks(self, count: int = LOOKS) -> Iterator[tuple[int, Report]]:
        world, service = self._world, self._service
        by = next(iter(service.experiment.settings.segments), None)
        for time in range(1, world.decisions + 1):
            if time in world.joins.values():
                settings = ExperimentSettings.model_validate(self._settings_at(time))
                service.experiment.configure(settings)
            self._visit(time)
            while self._agenda and self._agenda[0][0] <= time:
                when, _, decision, event = heapq.heappop(self._agenda)
                service.apply(decision, event, round(when * SECOND))
            if time % (world.decisions // count) == 0:
                yield time, service.report(time * SECOND, by)

    def _settings_at(self, time: int) -> dict[str, Any]:
        arms = [arm for arm in self._world.arms if time >= self._world.joins.get(arm, 0)]
        return self._settings | {"arms": arms}

    def _visit(self, time: int) -> None:
        world, draw = self._world, self._draw
        [audience] = draw.choices(world.audiences, [one.share for one in world.audiences])
        subject, visit = self._subject(time)
        if subject == "undefined" and subject in self._subjects:
            return self._service.repeat(subject)
        arms = [OfferedArm(name=arm) for arm in audience.means] if self._brings_arms else None
        shape = Shape(len(world.attention))
        page = self._service.rank(time * SECOND, shape, audience.context, subject, arms)
        decision = page[0]
        habit = log_normal(world.habit)(1, draw)
        first, habit = self._subjects.setdefault(subject, (decision, habit))
        carried = world.carry_over(first.choice.arm.name, visit) if world.carry_over else 1
        self._note_truth(time, audience, page, first, visit, habit)
        for one, seen in zip(page, world.attention, strict=True):
            mean = audience.mean(one.choice.arm.name, time) * carried * habit
            is_seen = seen == 1 or draw.random() < seen
            self._schedule(time, one, world.outcome(mean, draw) if is_seen else 0.0)
        return None

    def _subject(self, time: int) -> tuple[str, int]:
        if self._draw.random() < self._world.placeholder:
            return "undefined", 0
        # Subjects arrive steadily, and each comes back after a while.
        arrival, visit = divmod(time, self._world.visits)
        number = arrival - visit * (_VISITS_APART // self._world.visits)
        return (f"s{number}", visit) if number >= 0 else (f"once{time}", 0)

    def _note_truth(
        self,
        time: int,
        audience: Audience,
        page: Sequence[Decision],
        first: Decision,
        visit: int,
        habit: float,
    ) -> None:
        decision, attention = page[0], self._world.attention
        chances, carry_over = decision.choice.distribution(), self._world.carry_over
        means = {arm: audience.mean(arm, time) * habit for arm in chances}
        holdout = self._service.experiment.settings.holdout
        if decision.chosen.holdout:
            return
        self.truth.note_offer(time, means)
        if holdout and holdout.arm in chances and len(chances) > 1:
            mean = sum(
                seen * chance * means[arm]
                for seen, one in zip(attention, page, strict=True)
                for arm, chance in one.choice.distribution().items()
            )
            order = dict.fromkeys([holdout.arm, *chances])
            control = sum(seen * means[arm] for seen, arm in zip(attention, order, strict=False))
            mean *= carry_over(first.choice.arm.name, visit) if carry_over else 1
            units = decision.origin.first if decision.sums else 1
            self.truth.note_lift(time, mean, control, units)

    def _schedule(self, time: int, decision: Decision, outcome: float) -> None:
        world, draw, arm = self._world, self._draw, decision.choice.arm.name
        delay = world.delay(arm, outcome, draw) if world.delay else 0.0
        if self._variant.revenue:
            outcome = log_normal(0.5)(outcome, draw)
        sent = world.reported(arm, time, outcome, draw) if world.reported else outcome
        if decision.waits_for_window:
            end = decision.expires_at / SECOND
            heapq.heappush(self._agenda, (end, decision.serial, decision, WindowEnded()))
            self.lag = round(end - time)
        elif self._variant.late:
            # Every other arm reports more slowly.
            delay += draw.uniform(0, 100 if world.arms.index(arm) % 2 else 300)
        if sent is not None:
            self.lag = max(self.lag, round(3 * delay))
            event = FeedbackGiven({OBJECTIVE: sent})
            heapq.heappush(self._agenda, (time + max(delay, 0), decision.serial, decision, event))


@dataclass(frozen=True)
class Result:
    wrong_verdicts: tuple[str, ...]
    missed_intervals: tuple[str, ...]
    named_at: int | None
    """The first look that named the true winner, or said rightly that it depends."""


def play(world: World, variant: Variant, seed: int) -> Result:
    run, named_at = Run(world, variant, seed), None
    wrong: dict[str, int] = {}
    missed: dict[str, int] = {}
    for time, report in run.looks():
        for found, check in (
            (wrong, run.truth.wrong_verdicts),
            (missed, run.truth.missed_intervals),
        ):
            for claim in check(report, time, run.lag):
                found.setdefault(claim, time)
        if named_at is None and _is_right(run, world, report, time):
            named_at = time
    claims = (tuple(f"{what} at {when}" for what, when in one.items()) for one in (wrong, missed))
    return Result(next(claims), next(claims), named_at)


def first_named(world: World, variant: Variant, seed: int, looks: int) -> int | None:
    """It stops there, so many looks cost little."""
    run = Run(world, variant, seed)
    return next((time for time, one in run.looks(looks) if _is_right(run, world, one, time)), None)


def _is_right(run: Run, world: World, report: Report, time: int) -> bool:
    if report.segments:
        return report.verdict.code == "depends_on_context"
    arm = report.verdict.arm
    return arm is not None and arm == run.truth.best(world.audiences, time)
