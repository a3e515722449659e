"""One player in one world with one seed."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks.real_size.players import Player
from benchmarks.real_size.worlds import Rng, World

_ENDING = 0.05
"""The share of a run, at its end, that shows which arm it ended on."""


class Result(NamedTuple):
    regret: float
    """The regret as a share of uniform play's."""
    ends_worse: bool
    """Whether the arm that was played most at the end is not the best arm."""


def run(build: Callable[[Rng], World], kind: type[Player], seed: int) -> Result:
    """With one seed, every player meets the very same outcomes."""
    rng = np.random.default_rng(seed)
    world = build(rng)
    player, regret, uniform = kind(world, seed), 0.0, 0.0
    waiting: deque[tuple[int, Callable[[], object]]] = deque()
    last_plays, last_means = [], []
    for start in range(0, world.rounds, world.batch):
        while waiting and waiting[0][0] <= start:
            waiting.popleft()[1]()
        times = np.arange(start, min(start + world.batch, world.rounds))
        means, outcomes, contexts = world.draw(times, rng)
        played, learn = player.choose(len(times), contexts)
        chosen = np.arange(len(times)), played
        waiting.append((times[-1] + 1 + world.delay, partial(learn, outcomes[chosen])))
        gaps = means.max(axis=1, keepdims=True) - means
        regret, uniform = regret + gaps[chosen].sum(), uniform + gaps.mean(axis=1).sum()
        if times[-1] >= (1 - _ENDING) * world.rounds:
            last_plays.append(played)
            last_means.append(means)
    ending, favourite = (
        np.vstack(last_means).mean(axis=0),
        np.bincount(np.hstack(last_plays)).argmax(),
    )
    return Result(float(regret / uniform), bool(ending[favourite] < ending.max()))
