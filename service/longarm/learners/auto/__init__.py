"""The default learner: it needs no scale, horizon or schema, and aims at the mean.

A loss is taken as the sum of a level that all arms share, the arm's own mean, what the context
explains, and noise. Residuals are clipped, as in the one-pass Huber update of Hvt-UCB, and what
was clipped off is counted back in once it has repeated. Where most outcomes are nothing, as with
revenue, their rate and their size get a model each. See docs/reference/auto.md.

Here a report of a billion dollars does not rescue the worse arm, and each country gets its own:

>>> import random
>>> from longarm.learners.base import Arm, Offer, Outcome
>>> from longarm.learners.player import Player
>>> player, noise = Player(AutoSettings().build(), seed=b"example"), random.Random(0)
>>> arms, favourite = [Arm("tea"), Arm("coffee")], {"GB": "tea", "IT": "coffee"}
>>> for _ in range(600):
...     country = noise.choice(["GB", "IT"])
...     choice = player.choose(Offer(arms, {"country": country}))
...     dollars = noise.gauss(30 if choice.arm.name == favourite[country] else 20, 5)
...     _ = player.learn(Outcome(choice, loss=-dollars))
>>> player.learn(Outcome(player.choose(Offer(arms[:1], {"country": "IT"})), loss=-1e9))
<Treatment.CLIPPED: 1>
>>> [player.choose(Offer(arms, {"country": country})).arm.name for country in ("GB", "IT")]
['tea', 'coffee']
"""

from longarm.learners.auto.learner import Auto, AutoSettings

__all__ = ["Auto", "AutoSettings"]
