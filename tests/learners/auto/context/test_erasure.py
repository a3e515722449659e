"""Nothing of an erased context stays in the state, and what the others taught does."""

import random
import struct

import pytest

from longarm.database.codec import encode
from longarm.learners.auto.context import features
from longarm.learners.auto.context.terms import possible_keys
from longarm.learners.offers import Arm, Offer
from longarm.learners.outcomes import Outcome
from tests.learners.auto.playing import new_player, play, share

ARMS = (Arm("a", {"tone": "warm"}), Arm("b", {"tone": "cold"}))
PERSON = {"income": 987_654.321, "email": "someone@example.com", "member": True}


def anyone(rng):
    context = {"income": rng.uniform(0, 9e4), "email": str(rng.random())}
    return Offer(ARMS, context | {"member": rng.random() < 0.5})


def loss_of(choice, rng):
    noise = rng.expovariate(1 / 0.3)
    return (choice.index != choice.offer.context["member"]) * (1 + noise)


def traces(player):
    """Returns the person's values, and the hashes of their address, that the state holds."""
    row = features.read({"email": PERSON["email"]}, 0).row
    rows = {arm.name: row.followed_by(arm.read_by(features.read_arm).row) for arm in ARMS}
    keys = [key.tobytes() for arm, own in rows.items() for key in possible_keys(own, arm)]
    state = encode(player.policy.dump())
    return [one for one in (struct.pack("d", PERSON["income"]), *keys) if one in state]


LONGER = [(0, 0), (10, 0), (400, 0), (400, 400)]


@pytest.mark.statistical
@pytest.mark.parametrize(
    ("before", "after"),
    [(10, 300), *(pytest.param(*one, marks=pytest.mark.thorough) for one in LONGER)],
)
def test_an_erased_context_leaves_no_trace(before, after):
    player = new_player()
    play(player, loss_of, before, anyone)
    theirs = [player.choose(Offer(ARMS, PERSON)) for _ in range(5)]
    player.learn_all([Outcome(choice, at % 2 * 1.5) for at, choice in enumerate(theirs)])
    play(player, loss_of, after, anyone, seed=1)
    assert traces(player)

    player.policy.learner.forget([PERSON] * 5, [choice.arm for choice in theirs])
    assert not traces(player)
    later = play(player, loss_of, 200, anyone, seed=2)
    if before + after > 200:
        assert share([one for one in later[:60] if one.offer.context["member"]], "b") > 0.9


@pytest.mark.statistical
@pytest.mark.thorough
def test_erasing_every_context_leaves_a_learner_that_works():
    player, rng = new_player(), random.Random(0)
    choices = play(player, loss_of, 100, anyone)
    contexts = [choice.offer.context for choice in choices]
    player.policy.learner.forget(contexts, [choice.arm for choice in choices])
    state = encode(player.policy.dump())
    assert not any(struct.pack("d", context["income"]) in state for context in contexts)
    later = play(player, loss_of, 400, anyone, seed=rng.randrange(9))[300:]
    assert share([one for one in later if one.offer.context["member"]], "b") > 0.9
