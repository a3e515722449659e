"""The default learner. It needs no scale, horizon or schema, and looks for the best mean.

A loss is modelled as a level that all arms share, plus the arm's own mean, plus the effect of the
context, plus noise. Residuals are clipped, as in the one-pass Huber update of Hvt-UCB. What was
clipped off is added back once such outliers have repeated. Where most outcomes are zero, as with
revenue, the rate of events and their size are modelled separately. See docs/reference/auto.md.

In this example each country gets its own arm, and a false order of a billion dollars is clipped:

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
