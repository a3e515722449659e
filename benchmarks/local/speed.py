"""`python -m benchmarks.local.speed`: times a local `act` in turn with other vendors' SDKs."""

import subprocess
import time
from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path
from random import Random
from statistics import median
from typing import Annotated, Any

import numpy as np
import typer

from benchmarks.local import peers
from longarm_client import Client, Decision, LocalClient
from longarm_simulator.server import temporary_server

Act = Callable[[str, Mapping[str, Any]], str]

_ARMS = [f"arm-{number}" for number in range(10)]
_KEYS = [f"x{number}" for number in range(10)]
_TYPESCRIPT = Path(__file__).parents[2] / "clients" / "typescript"
_CALLS_A_TURN = 100

_draw, _visitors = Random(0), count()


def _context(number: Callable[[float], float] = float) -> dict[str, float]:
    return {key: number(_draw.random()) for key in _KEYS}


def _teach(client: Client, outcomes: int) -> None:
    """Each arm's reward depends on its own feature, so that the policy's trees grow to
    their limit.
    """
    for name in ("plain", "contextual"):
        client.create_experiment(name, arms=_ARMS)
    for _ in range(outcomes // 100):
        contexts = [_context() for _ in range(100)]
        decisions = client.act_batch({"experiment": "contextual", "context": c} for c in contexts)
        client.feedback_batch(
            {"decision": one, "reward": context[_KEYS[_ARMS.index(one.arm)]]}
            for one, context in zip(decisions, contexts, strict=True)
            if isinstance(one, Decision)
        )


def _microseconds(act: Act, number: Callable[[float], float] = float) -> float:
    requests = [(f"visitor-{next(_visitors)}", _context(number)) for _ in range(_CALLS_A_TURN)]
    started = time.thread_time()
    arms = {act(*request) for request in requests}
    spent = time.thread_time() - started
    if not (len(arms) > 1 and arms <= {*_ARMS}):
        raise SystemExit(f"It did not choose among the arms, but gave {arms}")
    return spent / _CALLS_A_TURN * 1e6


def main(turns: Annotated[int, typer.Option(min=1)] = 100, outcomes: int = 4_000) -> None:
    with temporary_server() as url:
        with Client(url, "") as client:
            _teach(client, outcomes)
        print("| Case | Longarm, µs | Peer | Its µs | Ratio |\n|---|--:|---|--:|--:|")
        with LocalClient(url, "", experiments=["plain", "contextual"], timeout=60) as local:
            eppo, growthbook = peers.eppo(_ARMS, _KEYS), peers.growthbook(_ARMS)
            cases: list[tuple[str, Act, str, Act]] = [
                ("context", lambda _, c: local.act("contextual", context=c).arm, "Eppo", eppo),
                (
                    "context of numpy's numbers",
                    lambda _, c: local.act("contextual", context=c).arm,
                    "Eppo",
                    eppo,
                ),
                (
                    "context, with a subject",
                    lambda s, c: local.act("contextual", context=c, subject=s).arm,
                    "Eppo",
                    eppo,
                ),
                ("no context", lambda *_: local.act("plain").arm, "GrowthBook", growthbook),
                (
                    "no context, with a subject",
                    lambda subject, _: local.act("plain", subject=subject).arm,
                    "GrowthBook",
                    growthbook,
                ),
            ]
            for case, ours, peer, theirs in cases:
                number = np.float64 if "numpy" in case else float
                times = [(_microseconds(ours, number), _microseconds(theirs)) for _ in range(turns)]
                own, other = map(median, zip(*times, strict=True))
                row = f"| Python, {case} | {own:.1f} | {peer} | {other:.1f} | {own / other:.2f} |"
                print(row, flush=True)
        command = ["npm", "--silent", "run", "speed", "--", url, str(turns)]
        subprocess.run(command, cwd=_TYPESCRIPT, check=True)


if __name__ == "__main__":
    typer.run(main)
