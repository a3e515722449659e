"""Results gathered into a mean and a standard error for each scenario and learner."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, geometric_mean, stdev

from rich import box
from rich.table import Table

from benchmarks.arena.events import NOISY_TABLE, TABLE
from benchmarks.arena.matches import Result

MEAN_OF_TABLES = "geometric mean of tables"
_MEANS = {MEAN_OF_TABLES: TABLE, "geometric mean of noisy tables": NOISY_TABLE}


@dataclass(frozen=True, slots=True)
class Score:
    mean: float
    standard_error: float | None
    seeds: int

    def __str__(self) -> str:
        error = "" if self.standard_error is None else f" ± {self.standard_error:.3f}"
        return f"{self.mean:.3f}{error}"


Standings = Mapping[str, Mapping[str, Score]]
"""Scores by scenario, and then by learner."""


def standings(results: Iterable[Result]) -> Standings:
    shares: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for match, share, _ in results:
        shares[match.scenario][match.learner].append(share)
    scores = {
        scenario: {learner: _score(values) for learner, values in row.items()}
        for scenario, row in shares.items()
    }
    for title, prefix in _MEANS.items():
        rows = [row for scenario, row in scores.items() if scenario.startswith(prefix)]
        if len(rows) > 1:
            in_all = [learner for learner in rows[0] if all(learner in row for row in rows)]
            scores[title] = {name: _geometric([row[name] for row in rows]) for name in in_all}
    return scores


def table(scores: Standings) -> Table:
    """Returns the scores as a Markdown table."""
    learners = list(dict.fromkeys(learner for row in scores.values() for learner in row))
    grid = Table("Scenario", *learners, box=box.MARKDOWN)
    for scenario, row in scores.items():
        grid.add_row(scenario, *(str(row.get(learner, "")) for learner in learners))
    seeds = (
        {row[learner].seeds for row in scores.values() if learner in row} for learner in learners
    )
    grid.add_row("(seeds)", *(", ".join(map(str, sorted(counts))) for counts in seeds))
    return grid


def _score(shares: list[float]) -> Score:
    error = stdev(shares) / math.sqrt(len(shares)) if len(shares) > 1 else None
    return Score(fmean(shares), error, len(shares))


def _geometric(scores: Sequence[Score]) -> Score:
    """The standard error is a first-order estimate that takes the tables as independent."""
    seeds = min(score.seeds for score in scores)
    if any(score.mean <= 0 for score in scores):
        return Score(0.0, None, seeds)
    mean = geometric_mean(score.mean for score in scores)
    relative = math.hypot(*((score.standard_error or 0) / score.mean for score in scores))
    return Score(mean, mean * relative / len(scores) if seeds > 1 else None, seeds)
