"""The learners in the arena, and what each is told about a scenario beforehand."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from typing import Any, get_args

import numpy as np

from benchmarks.arena.events import Group
from benchmarks.arena.peers.catalogue import PEERS, Peer
from benchmarks.arena.peers.encoding import Encoding
from benchmarks.arena.rivals import MabWiser, River, TextbookThompson, VowpalWabbit
from benchmarks.arena.schema import Schema, WithVectors
from longarm.learners.base import Learner, LearnerSettings, UnsuitableError
from longarm.learners.linucb import LinUcbSettings
from longarm.learners.offers import Arm
from longarm.learners.registry import ServedSettings
from longarm_simulator.environments.base import Environment, Scenario

_SAMPLE_ROUNDS = 500


@dataclass
class Briefing:
    scenario: Scenario
    environment: Environment
    rounds: int
    seed: int

    @cached_property
    def schema(self) -> Schema:
        """The schema comes from a separate run, whose outcomes are never read."""
        sample = self.scenario.build(_SAMPLE_ROUNDS, np.random.default_rng([self.seed, 1]))
        return Schema(sample.rounds)


Entrant = Callable[[Briefing], Learner]


def _served(settings: type[LearnerSettings], briefing: Briefing, **chosen: Any) -> Learner:
    """Builds a served learner, and tells it the horizon and the hints that it has settings for."""
    known = {"horizon": briefing.rounds, **asdict(briefing.environment.hints)}
    told = {name: value for name, value in known.items() if name in settings.model_fields}
    if "max_feature_norm" in settings.model_fields:
        told["max_feature_norm"] = briefing.schema.longest_vector()
    learner = settings(**told, **chosen).build()
    try:
        learner.check([Arm("plain")])
    except UnsuitableError:
        return WithVectors(learner, briefing.schema)
    return learner


def _mabwiser(briefing: Briefing) -> Learner:
    environment = briefing.environment
    return MabWiser([arm.name for arm in environment.arms], environment.hints.scale, briefing.seed)


def _peer(peer: Peer, briefing: Briefing) -> Learner:
    run = briefing.scenario.build(briefing.rounds, np.random.default_rng(briefing.seed))
    return peer.build(Encoding(run), peer.chosen, briefing.seed)


_SERVED = get_args(get_args(ServedSettings)[0])

ENTRANTS: Mapping[str, Entrant] = {
    **{settings.model_fields["kind"].default: partial(_served, settings) for settings in _SERVED},
    "linucb-greedy": partial(_served, LinUcbSettings, exploration=0.2),
    "textbook-thompson": lambda briefing: TextbookThompson(briefing.seed),
    "river": lambda briefing: River(briefing.seed),
    "mabwiser": _mabwiser,
    "vw": lambda briefing: VowpalWabbit(briefing.schema),
    "vw-greedy": lambda briefing: VowpalWabbit(briefing.schema, "--gamma_scale 100"),
    **{name: partial(_peer, peer) for name, peer in PEERS.items()},
}

_ONLY_WITH_CONTEXT = frozenset({"linucb-greedy", "vw-greedy"})
_BLIND_TO_CONTEXT = frozenset({"ftpl", "thompson", "textbook-thompson", "river", "mabwiser"})
# On tables, the peers replace these learners, since they get better features.
_NOT_ON_TABLES = _BLIND_TO_CONTEXT | _ONLY_WITH_CONTEXT | {"linucb", "hvt-ucb", "vw"}


def plays_in(entrant: str, group: Group) -> bool:
    if group in ("tables", "noisy-tables"):
        return entrant not in _NOT_ON_TABLES
    if entrant in PEERS:
        return False
    return entrant not in (_BLIND_TO_CONTEXT if group == "context" else _ONLY_WITH_CONTEXT)
