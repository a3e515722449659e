"""Evaluates logs that are made from real tables, where every arm's outcome is known."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from multiprocessing import Pool
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from benchmarks.arena.tables import PublicTable, public_tables
from benchmarks.play import play
from longarm.experiments.jobs.model import Evaluate
from longarm.experiments.settings import ExperimentSettings
from longarm.history.evaluations.model import Scorer
from longarm.history.imports.entries import ImportReader
from longarm.history.imports.model import ImportedRow
from longarm.learners.offers import Arm, Offer
from longarm.verdict.estimates import Interval

_LEARNERS = "auto", "thompson", "uniform"
_PLAN = Evaluate.model_validate({"learners": [{"kind": kind} for kind in _LEARNERS]})
_LOGGERS = {"uniform": 0.0, "skewed": 0.6}
"""How often each logging policy picks the row's best arm on purpose. Otherwise it picks at
random."""
_RULE_IS_RIGHT = 0.5


class _Watched(Scorer):
    def _distributions(
        self, offer: Offer, choices: Mapping[str, Any]
    ) -> Iterator[tuple[str, Sequence[float]]]:
        self.latest = dict(super()._distributions(offer, choices))
        yield from self.latest.items()


@dataclass
class _Score:
    estimate: Interval | None
    difference: Interval | None
    truth: float
    played: float
    """What the policy that made the log earns on these rows, on average."""
    plain: float
    """The estimate by plain importance weighting."""
    deviation: float
    loss_in_arena: float | None


def main(
    data: Annotated[Path, typer.Option(help="The folder of the public data.")],
    runs: Annotated[int, typer.Option(min=1, help="Of each table and logger.")] = 4,
    rounds: Annotated[int, typer.Option(min=100)] = 2_000,
    first_seed: int = 9000,
    jobs: int = 2,
) -> None:
    print("| Log | Estimates given | Mean covered | Difference covered |", end=" ")
    print("Error, of plain weighting's | Pairs apart | Ranked as in the arena |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    tables, seeds = public_tables(data / "tables").values(), range(first_seed, first_seed + runs)
    for logger, skill in _LOGGERS.items():
        with Pool(jobs) as pool:
            results = pool.starmap(_runs, [(table, skill, rounds, seeds) for table in tables], 1)
        print(f"| {logger} | {' | '.join(_figures(results))} |", flush=True)


def _runs(table: PublicTable, skill: float, rounds: int, seeds: range) -> list[list[_Score]]:
    return [_run(table, skill, min(rounds, table.rows()), seed) for seed in seeds]


def _run(table: PublicTable, skill: float, rounds: int, seed: int) -> list[_Score]:
    world, rng = table.build(rounds, np.random.default_rng(seed)), np.random.default_rng([seed, 1])
    settings, names = ExperimentSettings(objective=world.objective), [a.name for a in world.arms]
    scorer, arms = _Watched(settings, _PLAN.learners, ["rule"]), ImportReader([*map(Arm, names)])
    terms, outcomes, played = defaultdict(list), [], []
    for round_ in world.rounds:
        best = int(np.argmax(settings.sign * np.array(round_.outcomes)))
        probabilities = np.full(len(names), (1 - skill) / len(names))
        probabilities[best] += skill
        arm = rng.choice(len(names), p=probabilities)
        outcomes.append(outcome := round_.outcomes[arm])
        played.append(np.dot(probabilities, round_.outcomes))
        row = {
            "row": 0,
            "arm": names[arm],
            "outcome": outcome,
            "probability": float(probabilities[arm]),
        }
        logged = arms.decision(ImportedRow.model_validate(row | {"context": round_.context}))
        rule = names[best if rng.random() < _RULE_IS_RIGHT else 0]
        scorer.add(logged, outcome, {"rule": rule}, lists_offer=False)
        for name, own in scorer.latest.items():
            terms[name].append(
                [np.dot(own, round_.outcomes), own[arm] / probabilities[arm] * outcome]
            )
    in_arena: dict[str, float] = {
        one.kind: play(
            one.build(), table.build(rounds, np.random.default_rng(seed)), seed, 20
        ).total
        for one in _PLAN.learners
    }
    return [
        _Score(
            one.estimate and one.estimate.scaled(-settings.sign),
            one.difference and one.difference.scaled(-settings.sign),
            truth=-settings.sign * truth,
            played=-settings.sign * float(np.mean(played)),
            plain=-settings.sign * plain,
            deviation=float(np.std(outcomes)),
            loss_in_arena=in_arena.get(one.name),
        )
        for one in scorer.evaluation().policies
        for truth, plain in [np.mean(terms[one.name], axis=0)]
    ]


def _figures(by_table: Sequence[Sequence[Sequence[_Score]]]) -> list[str]:
    runs = [run for table in by_table for run in table]
    scores = [score for run in runs for score in run]
    given = [(s, s.estimate, s.difference) for s in scores if s.estimate and s.difference]
    means = [mean.low <= s.truth <= mean.high for s, mean, _ in given]
    differences = [gap.low <= s.truth - s.played <= gap.high for s, _, gap in given]
    errors = np.array([np.array([m.estimate, s.plain]) - s.truth for s, m, _ in given])
    ours, plain = np.sqrt(np.mean((errors.T / [s.deviation for s, _, _ in given]) ** 2, axis=1))
    agreeing = [
        (a.estimate.high < b.estimate.low) == (a.loss_in_arena < b.loss_in_arena)
        for run in runs
        for a, b in combinations(run, 2)
        if a.estimate and b.estimate and a.loss_in_arena is not None and b.loss_in_arena is not None
        if a.estimate.high < b.estimate.low or b.estimate.high < a.estimate.low
    ]
    shares = f"{np.mean(means):.1%}", f"{np.mean(differences):.1%}", f"{ours / plain:.2f}"
    return [f"{len(given)} of {len(scores)}", *shares, str(len(agreeing)), str(sum(agreeing))]


if __name__ == "__main__":
    typer.run(main)
