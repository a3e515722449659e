"""A steady trickle of visitors to three experiments, for `longarm demo --keep` to show."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from random import Random
from typing import Any, NoReturn, TypeVar

from longarm_client import Client, LongarmError, PrivateClient

T = TypeVar("T")

_VISITORS_A_SECOND = 60
_SILENT_SHARE = 0.02
_PRIVACY: dict[str, Any] = {"epsilon": 2.0, "low": 0.0, "high": 1.0, "mechanism": "laplace"}
_USUAL_SETTINGS = {
    "feedback": {"window_seconds": 30},
    "retention_seconds": 3_600,
}


@dataclass(frozen=True)
class LiveExperiment:
    name: str
    settings: Mapping[str, Any]
    means: Mapping[str, float]
    outcome: Callable[[float, Random], float]
    """Draws an outcome, given the mean of the arm that was played."""


def _basket(mean: float, rng: Random) -> float:
    """Most visitors buy nothing, and a few buy a great deal."""
    return mean / 0.3 * rng.lognormvariate(-0.5, 1) if rng.random() < 0.3 else 0.0


def _latency(mean: float, rng: Random) -> float:
    """Pareto, with no finite variance."""
    return mean * rng.paretovariate(1.8) * 0.8 / 1.8


LIVE_EXPERIMENTS = (
    LiveExperiment(
        "checkout",
        {"holdout": {"arm": "control", "share": 0.2}},
        {"control": 4.0, "one-page": 7.0, "free-shipping": 5.8, "countdown": 3.2},
        _basket,
    ),
    LiveExperiment(
        "cdn-latency",
        {"objective": "loss", "learner": {"kind": "ftpl", "moment": 1.5, "scale": 60}},
        {"frankfurt": 42.0, "amsterdam": 55.0, "london": 68.0, "paris": 80.0, "dublin": 110.0},
        _latency,
    ),
    LiveExperiment(
        "sleep-survey",
        {"privacy": _PRIVACY, "holdout": {"arm": "no-reminder", "share": 0.2}},
        {"no-reminder": 0.45, "at-nine": 0.62, "at-eleven": 0.5},
        lambda mean, rng: float(rng.random() < mean),
    ),
)


def create_experiments(url: str) -> None:
    with Client(url, "") as client:
        for experiment in LIVE_EXPERIMENTS:
            settings = {**_USUAL_SETTINGS, "arms": list(experiment.means), **experiment.settings}
            client.create_experiment(experiment.name, **settings)


def play_until_interrupted(url: str) -> NoReturn:
    rng = Random()
    with Client(url, "") as plain, PrivateClient(url, "", **_PRIVACY) as private:
        while True:
            for experiment in LIVE_EXPERIMENTS:
                _visit(private if "privacy" in experiment.settings else plain, experiment, rng)
            time.sleep(1 - time.time() % 1)


def _visit(client: Client | PrivateClient, experiment: LiveExperiment, rng: Random) -> None:
    objective = experiment.settings.get("objective", "reward")
    # An arm that someone adds on the dashboard gets the average of the means.
    middling = sum(experiment.means.values()) / len(experiment.means)
    decisions = _granted(client.act_batch([{"experiment": experiment.name}] * _VISITORS_A_SECOND))
    client.feedback_batch(
        {
            "decision": each,
            objective: experiment.outcome(experiment.means.get(each.arm, middling), rng),
        }
        for each in decisions
        if rng.random() >= _SILENT_SHARE
    )


def _granted(results: Iterable[T | LongarmError]) -> list[T]:
    """Skip the errors of an experiment that someone has deleted, so that the others go on."""
    granted = []
    for result in results:
        if not isinstance(result, LongarmError):
            granted.append(result)
        elif result.code != "experiment_not_found":
            raise result
    return granted
