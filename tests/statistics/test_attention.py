"""Each test allows over 4 standard deviations, so it fails on under 0.1% of seeds."""

from random import Random

import pytest

from longarm import Bandit
from longarm.statistics.attention import Attention
from tests.support.seeds import shifted

pytestmark = pytest.mark.statistical

SEED = shifted()
MEANS, SEEN, IN_ORDER = (0.6, 0.2), (1, 0.4), 0.8


def clicks(rng, mean, seen):
    return float(rng.random() < mean * seen)


def observed(outcome, pages=10_000):
    """Mostly in the right order, so that the plain means mix up the arms with their positions."""
    attention, rng = Attention(), Random(SEED)
    for _ in range(pages):
        means, swap = (MEANS, 1 - IN_ORDER) if rng.random() < IN_ORDER else (MEANS[::-1], IN_ORDER)
        attention.observe(0, (0, swap), outcome(rng, means[0], SEEN[0]))
        attention.observe(1, (swap, 0), outcome(rng, means[1], SEEN[1]))
    return attention


@pytest.mark.parametrize(
    "outcome",
    [
        clicks,
        lambda rng, mean, seen: clicks(rng, mean, seen) * rng.paretovariate(1.5),
        lambda rng, mean, seen: rng.gauss(mean * seen, 0.1),
    ],
    ids=["clicks", "revenue", "smaller"],
)
def test_it_tells_the_position_from_the_arm(outcome):
    assert observed(outcome).of(1) == pytest.approx(0.4, abs=0.08)


def test_a_corrected_position_looks_like_the_first():
    attention, rng = observed(clicks), Random(SEED + 1)
    values = (attention.corrected(1, clicks(rng, 0.5, 0.4), rng.random()) for _ in range(20_000))
    kept = [value for value in values if value is not None]
    assert set(kept) == {0, 1}
    assert sum(kept) / len(kept) == pytest.approx(0.5, abs=0.07)


def test_without_an_effect_nothing_changes_and_a_fixed_order_tells_nothing():
    assert observed(lambda rng, mean, _: rng.gauss(mean, 1), 2_000).corrected(1, 0.7, 0.9) == 0.7
    attention = Attention()
    for position in [0, 1] * 100:
        attention.observe(position, (0, 0), SEEN[position])
    assert attention.of(1) is None


@pytest.mark.thorough
def test_a_context_that_decides_the_order_is_not_taken_for_attention():
    arms = [{"name": f"{topic}{n}", "features": {"topic": topic}} for topic in "xy" for n in "12"]
    bandit, rng = Bandit(arms=arms, seed=SEED), Random(SEED)
    for _ in range(3_000):
        likes = rng.choice("xy")
        page = bandit.act(count=3, context={"likes": likes}).ranking
        for decision, seen in zip(page, (1, 0.5, 0.25), strict=True):
            reward = clicks(rng, 0.8 if likes in decision.arm else 0.2, seen)
            bandit.feedback(decision, reward=reward)
    assert bandit.report()["positions"][1]["attention"] == pytest.approx(0.5, abs=0.12)
