"""The results of a simulation."""

from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from longarm_simulator.environments.base import Objective, Round, Scenario
from longarm_simulator.regret import Regret
from longarm_simulator.run_settings import RunSettings

_CURVE_POINTS = 200


class Score:
    """One learner's run."""

    def __init__(self, objective: Objective) -> None:
        self.objective = objective
        self.regret = Regret(objective)
        self.plays: Counter[str] = Counter()
        self._times_best: Counter[str] = Counter()
        self._played_best = array("b")
        self._target_total = 0.0

    def record(self, round_: Round, *played: int) -> None:
        """Score one round. In a ranking, the best arm should be in the first position."""
        self.regret.record(round_, *played)
        self.plays.update(round_.arms[arm].name for arm in played)
        best = round_.target if len(played) == 1 else max(round_.means)
        self._times_best[round_.arms[round_.means.index(best)].name] += 1
        self._played_best.append(bool(round_.means[played[0]] == best))
        self._target_total += round_.target

    @property
    def best_arm(self) -> str | None:
        """The best arm's name, or None if it changes from round to round."""
        return next(iter(self._times_best)) if len(self._times_best) == 1 else None

    @property
    def late_best_share(self) -> float:
        """How often the best arm was played in the last fifth of the run."""
        return float(np.mean(self._played_best[len(self._played_best) * 4 // 5 :]))

    def mean_outcome(self, regret: float) -> float:
        """The true mean outcome of any play of these rounds that has this regret."""
        total = self._target_total + (regret if self.objective == "loss" else -regret)
        return total / len(self._played_best)


@dataclass(frozen=True)
class LearnerRun:
    label: str
    learner: Mapping[str, Any]
    score: Score
    learned: int
    """How many outcomes the server's own report says that it learned."""


@dataclass(frozen=True)
class LearnerComparison:
    """Several learners' runs through the very same rounds."""

    scenario: Scenario
    plan: RunSettings
    runs: Sequence[LearnerRun]

    @property
    def reference(self) -> Score:
        """A score to read the figures of uniform play and of the best arm from, as all runs share
        them.
        """
        return self.runs[0].score

    def as_json(self) -> dict[str, Any]:
        reference, uniform = self.reference, self.reference.regret.uniform_total
        at = np.unique(np.linspace(1, self.plan.rounds, _CURVE_POINTS).round().astype(int))
        return {
            "scenario": self.scenario.name,
            "objective": reference.objective,
            **asdict(self.plan),
            "curve_rounds": at.tolist(),
            "best": {"arm": reference.best_arm, "mean": reference.mean_outcome(0)},
            "uniform": {
                "mean": reference.mean_outcome(uniform),
                "regret": uniform,
                "curve": reference.regret.uniform_curve()[at - 1].tolist(),
            },
            "learners": [
                {
                    "label": run.label,
                    "learner": run.learner,
                    "mean": run.score.mean_outcome(run.score.regret.total),
                    "regret": run.score.regret.total,
                    "share_of_uniform": run.score.regret.share,
                    "late_best_share": run.score.late_best_share,
                    "plays": dict(sorted(run.score.plays.items())),
                    "learned": run.learned,
                    "curve": run.score.regret.curve()[at - 1].tolist(),
                }
                for run in self.runs
            ],
        }
