"""What late purchases cost the default learner, through the same core that the service runs.

python -m benchmarks.late --runs 20
"""

import argparse
import heapq
import math
from collections.abc import Sequence
from statistics import mean, stdev
from typing import Any, NamedTuple

import numpy as np

from longarm import Bandit
from longarm_client.types import FeedbackSettings

_MINUTE, _HOUR, _DAY = 60, 3_600, 86_400
_STEP = 15 * _MINUTE
_SWING = 0.3
_DELAY_SIGMA = 1.0


class World(NamedTuple):
    name: str
    rates: Sequence[float]
    """Each arm's rate of purchases within the window."""
    delays: Sequence[float]
    """Each arm's median delay. Delays are log-normal."""
    window: float = 7 * _DAY
    days: int = 14
    visitors: int = 20_000


_SHOP = 0.030, 0.031, 0.033
WORLDS = (
    World("the shop, no delay", _SHOP, [0] * 3, window=1),
    World("the shop, a day's delay", _SHOP, [_DAY] * 3),
    World("sooner (an hour) or more (two days)", (0.030, 0.036), (_HOUR, 2 * _DAY), days=21),
)


class Result(NamedTuple):
    regret: float
    """The regret as a share of an even split's."""
    last_share: float
    """The best arm's share of the last day's traffic."""
    named_another: bool


def _delay(random: np.random.Generator, median: float, longest: float) -> float:
    delay = math.inf
    while delay > longest:
        delay = median * random.lognormal(0, _DELAY_SIGMA)
    return delay


def run(world: World, seed: int) -> Result:
    random, now = np.random.default_rng(seed), 1_767_225_600.0
    names = [f"arm {at}" for at in range(len(world.rates))]
    feedback: FeedbackSettings = {"window_seconds": world.window, "default": 0}
    bandit = Bandit(arms=names, feedback=feedback, seed=seed, clock=lambda: now)
    rates, best = np.array(world.rates), int(np.argmax(world.rates))
    orders: list[tuple[float, str]] = []
    plays, named, steps = np.zeros((world.days, len(names))), set(), _DAY // _STEP
    for step in range(world.days * steps):
        made: list[Any] = bandit.act_batch([{}] * (world.visitors // steps))
        arms = np.array([names.index(one.arm) for one in made])
        plays[step // steps] += np.bincount(arms, minlength=len(names))
        level = 1 + _SWING * math.sin(2 * math.pi * step / steps)
        for at in np.flatnonzero(random.random(len(made)) < level * rates[arms]).tolist():
            delay = _delay(random, world.delays[arms[at]], max(world.window - _STEP, 0))
            heapq.heappush(orders, (now + delay, made[at].decision_id))
        due = []
        while orders and orders[0][0] <= now:
            due.append({"decision": heapq.heappop(orders)[1], "reward": 1})
        if due and set(bandit.feedback_batch(due)) != {"accepted"}:
            raise SystemExit("a purchase was refused")
        now += _STEP
        if (step + 1) % steps == 0:
            named.add(bandit.report()["verdict"]["arm"])
    gaps = rates[best] - rates
    regret = float(plays.sum(axis=0) @ gaps / (plays.sum() * gaps.mean()))
    return Result(regret, plays[-1, best] / plays[-1].sum(), bool(named - {None, names[best]}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--days", type=int, help="in place of each world's own")
    parser.add_argument("--only", default="", help="a part of a world's name")
    options = parser.parse_args()
    print("| World | Regret | The best arm's share at the end | It leads | Another is named |")
    print("|---|--:|--:|--:|--:|")
    for world in (one for one in WORLDS if options.only in one.name):
        world = world._replace(days=options.days or world.days)
        seeds = range(options.first_seed, options.first_seed + options.runs)
        regrets, shares, named = zip(*(run(world, seed) for seed in seeds), strict=True)
        error, runs = stdev(regrets) / math.sqrt(len(regrets)), len(regrets)
        print(
            f"| {world.name} | {mean(regrets):.2f} ± {error:.2f} | {mean(shares):.0%} "
            f"| {sum(share > 1 / 2 for share in shares)} of {runs} | {sum(named)} of {runs} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
