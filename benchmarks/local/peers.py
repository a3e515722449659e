"""Eppo's and GrowthBook's SDKs, set up to decide offline. Neither has to deliver a log."""

import json
from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import Any

import eppo_client
from growthbook import Experiment, GrowthBook

_TIME = "2026-01-01T00:00:00Z"


def eppo(arms: Sequence[str], keys: Sequence[str]) -> Callable[[str, Mapping[str, Any]], str]:
    """An Eppo bandit with a linear model of these context keys for each arm."""
    draw = Random(0)
    flag = {
        "key": "run",
        "enabled": True,
        "variationType": "STRING",
        "variations": {"run": {"key": "run", "value": "run"}},
        "allocations": [{"key": "all", "splits": [{"variationKey": "run", "shards": []}]}],
        "totalShards": 10_000,
    }
    use = {"key": "run", "flagKey": "run", "variationKey": "run", "variationValue": "run"}
    flags = {
        "createdAt": _TIME,
        "format": "SERVER",
        "environment": {"name": "benchmark"},
        "flags": {"run": flag},
        "bandits": {"run": [use]},
    }
    coefficients = {
        arm: {
            "actionKey": arm,
            "intercept": draw.random(),
            "subjectNumericCoefficients": [
                {"attributeKey": key, "coefficient": draw.random(), "missingValueCoefficient": 0}
                for key in keys
            ],
            "subjectCategoricalCoefficients": [],
            "actionNumericCoefficients": [],
            "actionCategoricalCoefficients": [],
        }
        for arm in arms
    }
    model = {"gamma": 1, "defaultActionScore": 0, "actionProbabilityFloor": 0.01}
    bandit = {"banditKey": "run", "modelName": "falcon", "modelVersion": "1", "updatedAt": _TIME}
    bandits = {"run": bandit | {"modelData": model | {"coefficients": coefficients}}}
    configuration = eppo_client.Configuration(
        flags_configuration=json.dumps(flags).encode(),
        bandits_configuration=json.dumps({"updatedAt": _TIME, "bandits": bandits}).encode(),
    )
    client = eppo_client.init(
        eppo_client.ClientConfig(
            api_key="none",
            assignment_logger=eppo_client.AssignmentLogger(),
            is_graceful_mode=False,
            poll_interval_seconds=None,
            initial_configuration=configuration,
        )
    )
    actions: dict[str, dict[str, Any]] = {arm: {} for arm in arms}

    def act(subject: str, context: Mapping[str, Any]) -> str:
        return str(client.get_bandit_action("run", subject, dict(context), actions, "").action)

    return act


def growthbook(arms: Sequence[str]) -> Callable[[str, Mapping[str, Any]], str]:
    client, experiment = GrowthBook(), Experiment(key="run", variations=list(arms))

    def act(subject: str, _: Mapping[str, Any]) -> str:
        client.set_attributes({"id": subject})
        return str(client.run(experiment).value)

    return act
