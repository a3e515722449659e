"""Calls through a gateway whose models fail now and then, while Longarm is restarted once."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.gateway.processes import Answer, Call, Gateway
from benchmarks.gateway.providers import BREAK_OFF, GOOD, MODELS, REFUSE, providers
from longarm_client import Client, types
from longarm_simulator.server import ServerProcess

LIMIT = 0.0016
"""This pays for the medium model, and for the large model on about a fifth of the calls."""
PROMPT = "a confidential question"

_WAVE = 10
_SETTLING_SECONDS = 30


class Result(NamedTuple):
    answers: list[Answer]
    during_outage: Sequence[Answer]
    spoiled: Sequence[Answer]
    """The answers to the calls at which every model fails."""
    spend: float
    """The spend per call, by LiteLLM's own count."""
    billed: float
    """The spend per call, by the providers' count."""
    failures: int
    """The attempts that failed while Longarm was up, by the providers' count."""
    report: types.Report
    log: list[dict[str, Any]]


def run(
    start: Callable[[Path, Any], AbstractContextManager[Gateway]],
    folder: Path,
    calls: int,
    seed: int,
) -> Result:
    database = f"sqlite:///{folder / 'longarm.db'}"
    with ExitStack() as stack, ExitStack() as first_server:
        models = stack.enter_context(providers(seed))
        url = first_server.enter_context(ServerProcess(database)).url
        client = stack.enter_context(Client(url, key="", timeout=30))
        metrics: dict[str, types.MetricSettings] = {"cost": {"better": "lower", "limit": LIMIT}}
        metrics["failed"] = {"better": "lower"}  # `seconds` is left out, as a user may do.
        client.create_experiment("router", arms=list(MODELS), metrics=metrics, seed=seed)
        route = {"experiment": "router", "fallback": ["medium", "small", "large"]}
        config = {
            "model_list": models.model_list(),
            "router_settings": {"num_retries": 0},
            "callback_settings": {"longarm": {"auto": route | {"url": url, "timeout": 20}}},
        }
        gateway = stack.enter_context(start(folder, config))

        answers = _judged(gateway, client, calls // 2)
        # The reports of this wave are still on their way when the server stops.
        last = gateway(_wave(PROMPT))
        first_server.close()
        before, during_outage = models.failures, gateway(_wave(PROMPT))
        unreported = models.failures - before
        stack.enter_context(ServerProcess(database, "--port", url.rpartition(":")[2]))
        answers += [*last, *_judged(gateway, client, calls - calls // 2)]
        spoiled = gateway([*_wave(REFUSE)[:4], *_wave(BREAK_OFF)[1:5:2]])

        failures, served = models.failures - unreported, len(answers) + _WAVE + len(spoiled)
        log = _settled(client, failures + sum(text is not None for text, _ in answers))
        spend = dict(line.split() for line in (folder / "spend.log").read_text().splitlines())
        totals = sum(map(float, spend.values())) / served, sum(models.bill) / served
        return Result(
            answers, during_outage, spoiled, *totals, failures, client.report("router"), log
        )


def _wave(prompt: str) -> list[Call]:
    messages = [{"role": "user", "content": prompt}]
    metadata = {"longarm_context": {"task": "chat"}}
    return [
        {"messages": messages, "stream": at % 2 == 1, "metadata": metadata} for at in range(_WAVE)
    ]


def _judged(gateway: Gateway, client: Client, calls: int) -> list[Answer]:
    answers: list[Answer] = []
    for _ in range(calls // _WAVE):
        answers += (wave := gateway(_wave(PROMPT)))
        judged = [{"decision": id_, "reward": int(text == GOOD)} for text, id_ in wave if id_]
        for status in client.feedback_batch(judged):
            if status != "accepted":
                raise RuntimeError(f"a judgement was not accepted: {status}")
    return answers


def _settled(client: Client, attempts: int) -> list[dict[str, Any]]:
    """Returns the log once enough attempts have feedback, or after a time limit."""
    deadline = time.monotonic() + _SETTLING_SECONDS
    while time.monotonic() < deadline:
        if (
            sum(a["learned"] for a in client.report("router")["metrics"]["failed"]["arms"])
            >= attempts
        ):
            break
        time.sleep(0.3)
    with client.export("router") as response:
        return list(map(json.loads, response.iter_lines()))
