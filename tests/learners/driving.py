"""Plays a player against made-up losses."""

import random

from longarm.database.codec import decode, encode
from longarm.learners.offers import Offer
from longarm.learners.outcomes import Outcome
from tests.support.seeds import shifted

SEED = shifted()


def noisy(means, seed=0, spread=0.2):
    """The loss of an arm: its mean, give or take `spread`."""
    rng = random.Random(SEED + seed)
    return lambda name: means[name] + rng.uniform(-spread, spread)


def drive(player, arms, loss_of, rounds, context=None):
    """Learn each outcome at once. Returns the names of the played arms."""
    played = []
    for _ in range(rounds):
        choice = player.choose(Offer(arms, context))
        player.learn(Outcome(choice, loss_of(choice.arm.name)))
        played.append(choice.arm.name)
    return played


def share(played, name):
    return played.count(name) / len(played)


def restarted(subject, player):
    """A new player, made from what storage would have kept of this one."""
    successor = subject.player()
    successor.policy.seed = player.policy.seed
    successor.policy.restore(decode(encode(player.policy.dump())))
    successor.draws = player.draws
    return successor
