"""Plays `auto` against a formula. Every run is seeded."""

import random

from longarm.learners.auto import AutoSettings
from longarm.learners.offers import Arm, Offer
from longarm.learners.outcomes import Outcome
from longarm.learners.player import Player
from longarm.learners.randomness import seed_from
from tests.learners.driving import SEED

ARMS = (Arm("a"), Arm("b"), Arm("c"))


def new_player(contamination=0.0):
    return Player(AutoSettings(contamination=contamination).build(), seed_from(SEED))


def play(player, loss_of, rounds, offer_of=lambda rng: Offer(ARMS), seed=0):
    """`loss_of` is given the choice and a generator. Returns the choices."""
    rng, choices = random.Random(SEED + seed), []
    for _ in range(rounds):
        choices.append(player.choose(offer_of(rng)))
        player.learn(Outcome(choices[-1], loss_of(choices[-1], rng)))
    return choices


def gaussian(deviation=1.0, **means):
    return lambda choice, rng: rng.gauss(means[choice.arm.name], deviation)


def report(player, name, loss):
    return player.learn(Outcome(player.choose(Offer([Arm(name)])), loss))


def share(choices, name):
    return sum(choice.arm.name == name for choice in choices) / len(choices)
