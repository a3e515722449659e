"""A choice that depends on context: no one drink suits more than half of the visitors."""

from random import Random

FAVOURITE = {"cold": "cocoa", "hot": "lemonade"}
DRINKS = ["water", *FAVOURITE.values()]
SETTINGS = {"learner": {"kind": "auto"}, "seed": 1}

_ROUNDS = 400
_JUDGED = 100


def share_suited(serve):
    """Of the last visitors. `serve(visitor, weather)` gives a drink, and a way to reward it."""
    random, suited = Random(1), []
    for visitor in range(_ROUNDS):
        weather = random.choice(list(FAVOURITE))
        drink, reward = serve(f"visitor-{visitor}", weather)
        suited.append(drink == FAVOURITE[weather])
        reward(float(random.random() < (0.9 if suited[-1] else 0.1)))
    return sum(suited[-_JUDGED:]) / _JUDGED
