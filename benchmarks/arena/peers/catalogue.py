"""Each peer, with the one setting that was searched: `python -m benchmarks.arena.peers.search`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from benchmarks.arena.peers.boosted_trees import BoostedTrees
from benchmarks.arena.peers.encoding import Encoding
from benchmarks.arena.peers.ridge_ucb import RidgeUcb
from benchmarks.arena.peers.vowpal_wabbit import COVER, REGCB, SQUARECB, TableWabbit
from longarm.learners.base import Learner


@dataclass(frozen=True, slots=True)
class Peer:
    build: Callable[[Encoding, float, int], Learner]
    """Builds the peer from an encoding, a value of its setting, and a seed."""
    setting: str
    tried: Sequence[float]
    chosen: float
    """The value of the setting that is used on all tables."""


def _wabbit(exploration: str, chosen: float) -> Peer:
    def build(encoding: Encoding, rate: float, seed: int) -> Learner:
        return TableWabbit(encoding, exploration, rate)

    return Peer(build, "learning rate", (0.15, 0.5, 1.5, 5), chosen)


def _ridge(encoding: Encoding, bonus: float, seed: int) -> Learner:
    return RidgeUcb(encoding, bonus)


PEERS: Mapping[str, Peer] = {
    "vw-regcb": _wabbit(REGCB, chosen=1.5),
    "vw-cover": _wabbit(COVER, chosen=1.5),
    "vw-squarecb": _wabbit(SQUARECB, chosen=1.5),
    "linucb-per-arm": Peer(_ridge, "bonus", (0.125, 0.25, 0.5, 1), chosen=0.25),
    "lightgbm": Peer(BoostedTrees, "greed", (10, 30, 100), chosen=100),
}
