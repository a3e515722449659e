"""An experiment for each learner: with context and without, with its log pruned and whole."""

import math
import random
from dataclasses import dataclass
from itertools import product

from tests.support.api import eventually
from tests.support.stored import query

ARMS = [
    {"name": "a", "features": [1, 0]},
    {"name": "b", "features": [0, 1]},
    {"name": "c", "features": [0.6, 0.6]},
]
FAVOURITES = {"GB": "a", "IT": "b", "DE": "c"}

# Linear learners give no probabilities. Their choice among many close arms reveals their state.
RING = [
    {"name": f"r{at}", "features": [round(0.99 * f(at / 230), 4) for f in (math.cos, math.sin)]}
    for at in range(360)
]

_TOLD = {"scale": 3}
_LEARNERS = {
    "auto": {"kind": "auto"},
    "auto-contaminated": {"kind": "auto", "contamination": 0.02},
    "uniform": {"kind": "uniform"},
    "thompson": {"kind": "thompson"},
    "linucb": {"kind": "linucb"},
    "ftpl-practical": {"kind": "ftpl", **_TOLD},
    "ftpl-plain": {"kind": "ftpl", "weighting": "plain", "horizon": 1000, **_TOLD},
    "ftpl-theory": {"kind": "ftpl", "tuning": "theory", "moment": 1.5, **_TOLD},
    "hvt-ucb-practical": {"kind": "hvt-ucb", **_TOLD},
    "hvt-ucb-theory": {"kind": "hvt-ucb", "tuning": "theory", "exploration": 0.01, **_TOLD},
}
# Rounds with a whole log and a pruned one. These learners choose evenly until they have warmed up.
_ROUNDS = {"auto": (35, 905), "thompson": (485, 385)}


@dataclass(frozen=True)
class Case:
    name: str
    learner: dict
    has_context: bool
    pruned: bool
    rounds: int

    @property
    def kind(self):
        return self.learner["kind"]

    def act(self, draw):
        context = {"country": draw.choice([*FAVOURITES]), "visits": draw.randrange(9)}
        return {"experiment": self.name} | ({"context": context} if self.has_context else {})

    def reward(self, request, arm, draw):
        best = FAVOURITES[request["context"]["country"]] if self.has_context else "b"
        outlier = 200 * (draw.random() < 0.01)
        return round(3 * (arm == best) + draw.paretovariate(2.5) + outlier, 2)


def _cases():
    for (label, learner), has_context, pruned in product(_LEARNERS.items(), *[(False, True)] * 2):
        name = f"{label}.{'context' if has_context else 'bare'}.{'pruned' if pruned else 'whole'}"
        rounds = _ROUNDS.get(learner["kind"], (35, 125))[pruned]
        yield Case(name, learner, has_context, pruned, rounds)


TRAINED = [*_cases()]
WARMING_UP = Case("auto.warming-up", _LEARNERS["auto"], has_context=True, pruned=True, rounds=2)
CASES = [*TRAINED, WARMING_UP]


def check_every_kind_is_covered(schema):
    learner = schema["components"]["schemas"]["ExperimentSettings"]["properties"]["learner"]
    assert set(learner["discriminator"]["mapping"]) == {case.kind for case in CASES}


def fill_early(api):
    for seed, case in enumerate(CASES):
        # Half have a secret seed, which only the database knows.
        settings = {"seed": seed} if case.pruned else {"holdout": {"arm": "a", "share": 0.2}}
        settings |= {"retention_seconds": 86_400} if case.pruned else {}
        feedback = {"window_seconds": 3600}
        api.create(case.name, arms=ARMS, learner=case.learner, feedback=feedback, **settings)
        _play(api, case, case.rounds)


def fill_late(api):
    """Days later: retention has emptied the pruned logs, and a few outcomes follow a checkpoint."""
    for case in CASES:
        if case.pruned:
            eventually(lambda case=case: not api.log(case.name))
    for case in TRAINED:
        _play(api, case, 5)
        _play(api, case, 4)
        while case.name not in _lagging(api):
            _play(api, case, 1)


def _lagging(api):
    sql = """
        SELECT DISTINCT experiments.name FROM experiments
        JOIN readers ON readers.experiment_id = id AND readers.name = 'learning'
        JOIN decisions ON decisions.experiment_id = id AND settled_order > readers.position
    """
    return query(api.database_url, lambda t: t.connection.exec_driver_sql(sql).scalars().all())


def _play(api, case, rounds):
    draw = random.Random(f"{case.name} {rounds}")
    for start in range(0, rounds, 5):
        requests = [case.act(draw) for _ in range(min(5, rounds - start))]
        reports = [
            {"decision_id": made["decision_id"], "reward": case.reward(request, made["arm"], draw)}
            for request, made in zip(requests, api.batch("/act", requests), strict=True)
        ]
        # Backwards, so that the order of learning is not that of deciding.
        assert api.batch("/feedback", reports[::-1]) == [{"status": "accepted"}] * len(reports)
