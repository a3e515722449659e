"""`Bandit` against Vowpal Wabbit: the CPU time of a decision with its outcome, in batches.

python -m benchmarks.in_process
"""

import argparse
import random
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from vowpalwabbit import Workspace

from benchmarks.arena.rivals import vw_features
from longarm import Bandit
from longarm_client import Decision

ARMS = [f"arm{at}" for at in range(10)]
BATCH = 1_000
_RIVAL_PLAYS_EVERY = 20
"""Vowpal Wabbit plays one batch in this many, since its time does not depend on its history."""

Matrix = Sequence[Sequence[float]]
Player = Callable[[Matrix, Matrix], None]
"""Takes each visitor's features, and the reward that each arm would give for them."""


def longarm() -> Player:
    bandit, places = Bandit(arms=list(ARMS), seed=0), {arm: at for at, arm in enumerate(ARMS)}
    keys = [f"x{at}" for at in range(10)]

    def play(features: Matrix, rewards: Matrix) -> None:
        requests = [
            {"context": dict(zip(keys, one, strict=True))} if one else {} for one in features
        ]
        made: list[Any] = bandit.act_batch(requests)
        statuses = bandit.feedback_batch(
            {"decision": one, "reward": own[places[one.arm]]}
            for one, own in zip(made, rewards, strict=True)
        )
        if not isinstance(made[0], Decision) or set(statuses) != {"accepted"}:
            raise SystemExit("a request was refused")

    return play


def vowpal_wabbit() -> Player:
    workspace = Workspace("--cb_explore_adf --squarecb -q ca", quiet=True)
    arms, draw = [f"|a {arm}" for arm in ARMS], random.Random(0)

    def play(features: Matrix, rewards: Matrix) -> None:
        shared = [[f"shared |c {vw_features(one)}"] if one else [] for one in features]
        answers = [workspace.predict(one + arms) for one in shared]
        for context, probabilities, own in zip(shared, answers, rewards, strict=True):
            [at], lines = draw.choices(range(len(arms)), probabilities), arms.copy()
            lines[at] = f"0:{-own[at]}:{probabilities[at]} {arms[at]}"
            workspace.learn(context + lines)

    return play


def measure(width: int, decisions: int) -> tuple[float, float]:
    """The microseconds a decision for `Bandit` and for Vowpal Wabbit, with `width` features."""
    generator = np.random.default_rng(0)
    means, slopes = generator.normal(0, 0.3, len(ARMS)), generator.normal(0, 0.3, (width, 10))
    players, times = (longarm(), vowpal_wabbit()), (list[float](), list[float]())
    for batch in range(decisions // BATCH):
        features = generator.normal(size=(BATCH, width))
        rewards = generator.normal(means + features @ slopes)
        rows = features.tolist(), rewards.tolist()
        for at in range(1 if batch % _RIVAL_PLAYS_EVERY else 2):
            started = time.process_time()
            players[at](*rows)
            times[at].append(1e6 * (time.process_time() - started) / BATCH)
    return float(np.mean(times[0])), float(np.mean(times[1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--decisions", type=int, default=1_000_000)
    options = parser.parse_args()
    print("| Context | `Bandit`, µs | Vowpal Wabbit, µs | Times its rate |\n|---|--:|--:|--:|")
    for name, width in (("None", 0), ("Ten numbers", 10)):
        ours, theirs = measure(width, options.decisions)
        print(f"| {name} | {ours:.0f} | {theirs:.0f} | {theirs / ours:.1f} |", flush=True)


if __name__ == "__main__":
    main()
