"""Each test allows over 4 standard deviations, so it fails on under 0.1% of seeds."""

from random import Random

import pytest

from longarm.statistics.attention import Attention

SEEN = (1, 0.5, 0.25)
MEANS = {"best": 0.6, "second": 0.3, "third": 0.15}


def observed(outcome, pages=8_000):
    """Mostly in the right order, so that the plain means mix up the arms with their positions."""
    attention, rng = Attention(), Random(0)
    for _ in range(pages):
        order = rng.sample(list(MEANS), 3) if rng.random() < 0.4 else MEANS
        for position, arm in enumerate(order):
            attention.observe(arm, position, outcome(rng, MEANS[arm], SEEN[position]))
    return attention


@pytest.mark.parametrize(
    "outcome",
    [
        lambda rng, mean, seen: float(rng.random() < mean * seen),
        lambda rng, mean, seen: (rng.random() < mean * seen) * rng.paretovariate(1.5),
        lambda rng, mean, seen: rng.gauss(mean * seen, 0.1),
    ],
    ids=["clicks", "revenue", "smaller"],
)
def test_it_tells_the_position_from_the_arm(outcome):
    attention = observed(outcome)
    assert [attention.of(position) for position in range(3)] == pytest.approx(SEEN, rel=0.35)


def test_a_corrected_position_looks_like_the_first():
    attention, rng = observed(lambda rng, mean, seen: float(rng.random() < mean * seen)), Random(1)
    clicks = (float(rng.random() < 0.5 * SEEN[2]) for _ in range(20_000))
    kept = [y for click in clicks if (y := attention.corrected(2, click, rng.random())) is not None]
    assert set(kept) == {0, 1}
    assert sum(kept) / len(kept) == pytest.approx(0.5, abs=0.1)


def test_without_an_effect_nothing_changes_and_a_fixed_order_tells_nothing():
    assert observed(lambda rng, mean, _: rng.gauss(mean, 1), 2_000).corrected(2, 0.7, 0.9) == 0.7
    attention = Attention()
    for _ in range(200):
        for position, arm in enumerate(MEANS):
            attention.observe(arm, position, SEEN[position])
    assert attention.of(1) is None
