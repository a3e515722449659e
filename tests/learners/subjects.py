"""The learners that the shared checks run on: the registry's, in each tuning, and the baselines."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Literal, get_args, get_origin

import pytest

from benchmarks.baselines.crtm_crmm import Crmm, Crtm
from benchmarks.baselines.exp3 import Exp3, TossouDimitrakakis
from benchmarks.baselines.heavy_oful import HeavyOful
from benchmarks.baselines.htinf import Htinf
from benchmarks.baselines.linear_baseline import LinearProblem
from benchmarks.baselines.log_barrier import LogBarrier
from benchmarks.baselines.menu import Menu
from benchmarks.baselines.tofu import Tofu
from longarm.learners.base import Learner, UnsuitableError
from longarm.learners.offers import Arm
from longarm.learners.player import Player
from longarm.learners.randomness import seed_from
from longarm.learners.registry import ServedSettings
from tests.learners.driving import SEED

NAMES = ("a", "b", "c")

# The radii of the papers' analyses explore for far longer than a test can run.
THEORY_EXPLORATION = 3e-4


@dataclass(frozen=True)
class Subject:
    name: str
    build: Callable[[], Learner]
    literal: bool = True
    """A paper's algorithm with nothing added, and so with the faults that it is known to have."""

    def player(self, seed=0):
        return Player(self.build(), seed_from(SEED + seed))

    def arms(self, names=NAMES):
        """Three arms: plain ones or, for a learner that refuses those, orthogonal vectors."""
        arms = [Arm(name) for name in names]
        try:
            self.build().check(arms)
        except UnsuitableError:
            return [Arm(name, [float(i == j) for j in range(3)]) for i, name in enumerate(names)]
        return arms


def _variants(settings_class):
    """A subject for each combination of the settings that are a choice of words."""
    fields = settings_class.model_fields
    choices = {
        name: get_args(field.annotation)
        for name, field in fields.items()
        if get_origin(field.annotation) is Literal
    }
    for words in product(*choices.values()):
        literal = "theory" in words
        needed = {"scale": 1.0} | ({"exploration": THEORY_EXPLORATION} if literal else {})
        given = {name: value for name, value in needed.items() if name in fields}
        settings = settings_class(**dict(zip(choices, words, strict=True)), **given)
        yield Subject("-".join(sorted(words, key=settings.kind.__ne__)), settings.build, literal)


SERVED = [
    subject for member in get_args(get_args(ServedSettings)[0]) for subject in _variants(member)
]

_PROBLEM = LinearProblem(horizon=2_000, moment=2, scale=1, exploration=THEORY_EXPLORATION)
# A short horizon means fewer repeats of each arm.
_BRIEF_PROBLEM = LinearProblem(horizon=2, moment=2, scale=1, exploration=0.01)

BASELINES = [
    Subject("heavy-oful", partial(HeavyOful, _PROBLEM)),
    Subject("tofu", partial(Tofu, _PROBLEM)),
    Subject("crtm", partial(Crtm, _PROBLEM)),
    Subject("crmm", partial(Crmm, _BRIEF_PROBLEM)),
    Subject("menu", partial(Menu, _BRIEF_PROBLEM)),
    Subject("log-barrier", partial(LogBarrier, NAMES, 2_000, moment=2, scale=1, rate=1)),
    Subject("htinf", partial(Htinf, NAMES, moment=2, scale=1)),
    Subject("exp3", partial(Exp3.plain, NAMES, 2_000)),
    Subject("agarwal-singh", partial(Exp3.agarwal_singh, NAMES, 2_000, epsilon=10)),
    Subject("tossou-dimitrakakis", partial(TossouDimitrakakis, NAMES, 2_000, epsilon=10)),
]

ALL = SERVED + BASELINES
LEARNING = [subject for subject in ALL if subject.name != "uniform"]
PRACTICAL = [subject for subject in LEARNING if not subject.literal]


def each(subjects):
    """The baselines are never served, so only the thorough run checks them."""
    cases = [
        pytest.param(one, id=one.name, marks=[pytest.mark.thorough] * (one in BASELINES))
        for one in subjects
    ]
    return pytest.mark.parametrize("subject", cases)
