"""Checks that Vowpal Wabbit learns the best arm from a live server's DSJSON export.

In each case the best arm depends on one kind of value in the context, so the check fails if Vowpal
Wabbit silently ignores that kind of value.
"""

import random
import sys
from collections.abc import Mapping
from typing import Any

import vowpalwabbit

from longarm_client import Client, Decision
from longarm_client.types import LearnerSettings, Objective
from longarm_simulator.server import temporary_server

OptionalContext = dict[str, Any] | None

_DECISIONS = 400
_ARMS: list[Any] = [
    "plain",
    {"name": "two words|and:signs", "features": {"price": 1.5, "tags": ["new"], "gone": None}},
    {"name": "vector", "features": [0.5, 1]},
]
_NAMES = [arm if isinstance(arm, str) else arm["name"] for arm in _ARMS]


def _either(first: Any, second: Any, key: str = "value") -> dict[str, OptionalContext]:
    return {_NAMES[1]: {key: first}, _NAMES[2]: {key: second}}


# The context in which each arm is the best.
_CASES: dict[str, Mapping[str, OptionalContext]] = {
    "no context": {_NAMES[1]: None},
    "text": _either("New York", "São Paulo|a:b"),
    "numbers": _either(1.5, -1),
    "booleans": _either(True, False),
    "nulls": _either(None, "set"),
    "nested objects": _either({"user": {"plan": "pro"}}, {"user": {"plan": "free"}}),
    "lists of text": _either(["red", "blue"], ["green"]),
    "lists of numbers": _either([1, 0], [0, 1.0]),
    "mixed lists": _either([None, True, {"a": "x"}, [1], []], [None, False, {"a": "y"}, {}]),
    "reserved keys": _either("x", "y", key="_label"),
    "reserved words in a list": _either(["_multi"], ["_text"]),
}


def main() -> None:
    failures = 0
    with temporary_server() as url, Client(url, key="", timeout=60) as client:
        for number, (case, contexts) in enumerate(_CASES.items()):
            lines = _play(client, number, contexts)
            chosen = _choices_after_learning(lines, contexts)
            learned = chosen == list(contexts)
            failures += not learned
            print(f"{case}: {'learned' if learned else f'FAILED, chose {chosen}'}")
    sys.exit(1 if failures else 0)


def _play(client: Client, number: int, contexts: Mapping[str, OptionalContext]) -> list[str]:
    """Play a uniform experiment and return its export. Odd-numbered cases use losses."""
    name = f"case-{number}"
    objective: Objective = "loss" if number % 2 else "reward"
    learner: LearnerSettings = {"kind": "uniform"}
    client.create_experiment(name, arms=_ARMS, objective=objective, learner=learner, seed=number)
    bests = [list(contexts)[at % len(contexts)] for at in range(_DECISIONS)]
    decisions = client.act_batch({"experiment": name, "context": contexts[best]} for best in bests)
    draw, sign = random.Random(number), 1 if objective == "reward" else -1
    reports = []
    for best, decision in zip(bests, decisions, strict=True):
        assert isinstance(decision, Decision), decision
        gain = draw.gauss(decision.arm == best, 0.2)
        reports.append({"decision": decision, objective: sign * gain})
    client.feedback_batch(reports)
    with client.export(name, format="dsjson") as response:
        return response.read().decode().splitlines()


def _choices_after_learning(lines: list[str], contexts: Mapping[str, OptionalContext]) -> list[str]:
    """Train on the lines, then predict on the first lines, which have one context each, in order.

    A prediction does not read the line's label.
    """
    model = vowpalwabbit.Workspace("--cb_explore_adf --dsjson --quadratic :: --quiet")
    for line in lines:
        examples = model.parse(line)
        model.learn(examples)
        model.finish_example(examples)
    chosen = []
    for line in lines[: len(contexts)]:
        examples = model.parse(line)
        probabilities = model.predict(examples)
        chosen.append(_NAMES[probabilities.index(max(probabilities))])
        model.finish_example(examples)
    model.finish()
    return chosen


if __name__ == "__main__":
    main()
