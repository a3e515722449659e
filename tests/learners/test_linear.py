import itertools
import math

import numpy as np
import pytest

from longarm.learners.base import UnsuitableError
from longarm.learners.hvt_ucb import HvtUcbSettings
from longarm.learners.linucb import LinUcbSettings
from longarm.learners.offers import Arm, Offer
from longarm.learners.outcomes import Outcome
from longarm.learners.player import Player

EAST = Arm("east", [1.0, 0.0])

each_linear_learner = pytest.mark.parametrize(
    "settings",
    [LinUcbSettings(), HvtUcbSettings(scale=1.0), HvtUcbSettings(scale=1.0, tuning="theory")],
    ids=["linucb", "practical", "theory"],
)


@each_linear_learner
@pytest.mark.parametrize(
    ("features", "remedy"),
    [
        (None, "list of numbers"),
        ([], "list of numbers"),
        ({"price": 0.5}, "list of numbers"),
        ([0.1, 0.1, 0.1], "has 3 features: give it 2"),
        ([0.0] * 513, "at most 512"),
    ],
)
def test_an_unsuitable_arm_is_named_with_its_remedy(settings, features, remedy):
    with pytest.raises(UnsuitableError, match=f"arm 'odd' .*{remedy}"):
        settings.build().check([EAST, Arm("odd", features)])


@each_linear_learner
def test_the_first_outcome_fixes_the_length(settings):
    player = Player(settings.build(), seed=b"test")
    player.policy.learner.check([Arm("short", [1.0])])
    player.learn(Outcome(player.choose(Offer([EAST])), loss=0.0))
    player.policy.learner.check([EAST])
    with pytest.raises(UnsuitableError, match="give it 2"):
        player.policy.learner.check([Arm("short", [1.0])])


def test_a_vector_past_the_norm_bound_is_refused_and_a_rounded_unit_vector_is_not():
    arms = [Arm("rounded", [0.71, 0.71]), Arm("long", [3.0, 4.0])]
    with pytest.raises(UnsuitableError, match=r"'long' have norm 5: .* `max_feature_norm`"):
        HvtUcbSettings(scale=1.0).build().check(arms)
    HvtUcbSettings(scale=1.0, max_feature_norm=5.0).build().check(arms)


@each_linear_learner
def test_ties_are_split(settings):
    offer = Offer([EAST, Arm("other", [math.cos(1), math.sin(1)]), Arm("short", [0.1, 0.0])])
    assert Player(settings.build(), seed=b"test").choose(offer).probabilities == [0.5, 0.5, 0.0]


@pytest.mark.thorough
@pytest.mark.parametrize("tuning", ["linucb", "practical", "theory"])
def test_the_extremes_of_every_setting_and_input_leave_a_distribution(tuning):
    rng, extremes = np.random.default_rng(0), (1e-15, 1e15)
    for scale, coefficient_norm, size in itertools.product(extremes, (None, *extremes), extremes):
        shared = {"scale": scale, "max_coefficient_norm": coefficient_norm}
        settings = (
            LinUcbSettings(**shared)
            if tuning == "linucb"
            else HvtUcbSettings(**shared, tuning=tuning, max_feature_norm=size, moment=1.01)
        )
        player = Player(settings.build(), seed=b"test")
        for _ in range(120):
            vectors = size * rng.choice([0, 0.5, -0.5, 1e-170], (2, 3))
            choice = player.choose(
                Offer([Arm("a", vectors[0].tolist()), Arm("b", vectors[1].tolist())])
            )
            assert sum(choice.probabilities) == 1
            loss = float(rng.choice([0, 1e15, -1e15]))
            player.learn(Outcome(choice, loss, scale=[None, 0.0, 1e15][rng.integers(3)]))


@pytest.mark.parametrize("settings_class", [LinUcbSettings, HvtUcbSettings])
def test_privacy_sets_the_scale_and_rescales_the_bound(settings_class):
    plain = settings_class().under_noise(scale=2.0, width=0.01)
    assert (plain.scale, plain.max_coefficient_norm) == (2.0, None)
    told = settings_class(scale=30.0, max_coefficient_norm=5.0).under_noise(scale=2.0, width=10.0)
    assert (told.scale, told.max_coefficient_norm) == (3.0, 0.5)
