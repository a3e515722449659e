"""What `auto` promises without context. The checks that all learners share are not repeated."""

import math
import random
from statistics import median

import pytest
from pydantic import ValidationError

from longarm.database.codec import decode, encode
from longarm.learners.auto import AutoSettings
from longarm.learners.base import Treatment
from longarm.learners.offers import Arm, Offer
from longarm.learners.outcomes import Outcome
from tests.learners.auto.playing import ARMS, gaussian, new_player, play, report, share
from tests.learners.driving import SEED

MOST = 0.9
B_IS_BEST = gaussian(a=1, b=0, c=1)


def heavy(choice, rng):
    return (choice.arm.name != "b") + rng.choice([-1, 1]) * rng.paretovariate(1.3)


def clicks(choice, rng):
    return -float(rng.random() < (0.2 if choice.arm.name == "b" else 0.1))


@pytest.mark.parametrize("loss_of", [heavy, clicks])
@pytest.mark.parametrize(
    ("unit", "origin"),
    [
        (1_000, -1e6),
        *(
            pytest.param(*one, marks=pytest.mark.thorough)
            for one in [(1e-9, 0), (1e12, 0), (0.001, 5)]
        ),
    ],
)
def test_units_and_origin_change_no_choice(loss_of, unit, origin):
    plain = play(new_player(), loss_of, 500)
    converted = play(new_player(), lambda *given: origin + unit * loss_of(*given), 500)
    assert [choice.index for choice in converted] == [choice.index for choice in plain]


@pytest.mark.statistical
@pytest.mark.parametrize("after", [0, 12, 600])
@pytest.mark.parametrize("size", [1e5, pytest.param(1e15, marks=pytest.mark.thorough)])
def test_a_glitch_neither_buries_the_best_arm_nor_crowns_another(after, size):
    player = new_player()
    play(player, B_IS_BEST, after)
    report(player, "b", size)
    report(player, "a", -size)
    assert share(play(player, B_IS_BEST, 1_400, seed=1)[1_000:], "b") > MOST


@pytest.mark.statistical
@pytest.mark.thorough
@pytest.mark.parametrize("side", [-1, 1], ids=["whales", "stalls"])
def test_a_tail_that_repeats_counts_towards_the_mean(side):
    def loss_of(choice, rng):
        tail = side * (100 * (rng.random() < 0.03) - 1) if choice.arm.name == "a" else 0
        return tail + rng.gauss(0, 1)

    # The median, as about one run in ten gives up on the arm before its first whale.
    runs = [play(new_player(), loss_of, 3_000, seed=seed) for seed in range(5)]
    late_share = median(share(run[2_000:], "a") for run in runs)
    assert late_share > 0.9 if side < 0 else late_share < 0.1


@pytest.mark.thorough
@pytest.mark.statistical
@pytest.mark.parametrize(("contamination", "is_fooled"), [(0.0, True), (0.03, False)])
def test_contamination_is_what_tells_bots_from_whales(contamination, is_fooled):
    def loss_of(choice, rng):
        is_bot = rng.random() < 0.03 and choice.arm.name == "a"
        return -200 if is_bot else B_IS_BEST(choice, rng)

    choices = play(new_player(contamination), loss_of, 2_500)
    assert share(choices[1_500:], "a" if is_fooled else "b") > MOST


@pytest.mark.parametrize(
    ("contamination", "far_off"), [(0.0, Treatment.CLIPPED), (0.01, Treatment.SKIPPED)]
)
def test_it_says_what_it_did_with_an_outcome(contamination, far_off):
    player = new_player(contamination)
    play(player, B_IS_BEST, 500)
    treatments = [report(player, "b", loss) for loss in (0.5, -7, 0.0, 1_000)]
    assert treatments == [Treatment.USED, Treatment.CLIPPED, Treatment.USED, far_off]


def test_a_configured_default_is_never_taken_for_false_feedback():
    player = new_player(contamination=0.01)
    play(player, B_IS_BEST, 300)
    outcome = Outcome(player.choose(Offer(ARMS)), 1_000, defaulted=True)
    assert player.learn(outcome) == Treatment.CLIPPED


@pytest.mark.statistical
@pytest.mark.thorough
@pytest.mark.parametrize(
    "later",
    [
        pytest.param(gaussian(a=0, b=2, c=1), id="the leader declines"),
        pytest.param(gaussian(a=1, b=30_000, c=2), id="the leader fails"),
        pytest.param(gaussian(a=-4, b=0, c=1), id="an abandoned arm improves"),
        pytest.param(gaussian(a=1e6, b=1e6 + 1, c=1e6 + 1), id="the origin jumps"),
        pytest.param(gaussian(1_000, a=0, b=1_000, c=1_000), id="the unit grows"),
        pytest.param(gaussian(0.001, a=0, b=0.001, c=0.001), id="the unit shrinks"),
    ],
)
def test_it_follows_a_change(later):
    player = new_player()
    play(player, B_IS_BEST, 1_000)
    assert share(play(player, later, 2_500, seed=1)[2_000:], "a") > MOST


@pytest.mark.statistical
def test_it_returns_to_an_arm_after_an_outage():
    player = new_player()
    play(player, B_IS_BEST, 500)
    play(player, gaussian(a=1, b=30_000, c=1), 500, seed=1)
    assert share(play(player, B_IS_BEST, 1_000, seed=2)[700:], "b") > MOST


@pytest.mark.statistical
@pytest.mark.thorough
def test_a_shared_cycle_does_not_hide_a_small_gap():
    times = iter(range(4_000))
    small_gap = gaussian(a=0.4, b=0, c=0.4)

    def loss_of(choice, rng):
        return 10 * math.sin(next(times) / 150) + small_gap(choice, rng)

    assert share(play(new_player(), loss_of, 4_000)[2_000:], "b") > MOST


@pytest.mark.thorough
@pytest.mark.statistical
def test_a_dead_arm_does_not_blur_the_gap_between_the_live_ones():
    choices = play(new_player(), gaussian(5, a=30_000, b=100, c=105), 2_000)
    assert share(choices[1_500:], "b") > MOST


@pytest.mark.statistical
@pytest.mark.thorough
@pytest.mark.parametrize(
    "loss_of",
    [
        pytest.param(lambda choice, rng: float(choice.arm.name != "b"), id="constants"),
        pytest.param(
            lambda choice, rng: -float(rng.random() < (0.03 if choice.arm.name == "b" else 0.005)),
            id="rare clicks",
        ),
        pytest.param(
            lambda choice, rng: -0.58 if rng.random() < 0.5 + 0.15 * (choice.index == 1) else 1.58,
            id="one-bit private reports",
        ),
    ],
)
def test_it_learns_from_outcomes_with_few_values(loss_of):
    assert share(play(new_player(), loss_of, 3_000)[2_000:], "b") > MOST


def test_outcomes_that_never_differ_leave_even_probabilities():
    assert play(new_player(), lambda *_: 7.0, 100)[-1].probabilities == pytest.approx([1 / 3] * 3)


@pytest.mark.statistical
def test_it_learns_from_feedback_that_comes_after_thousands_of_decisions():
    player, rng = new_player(), random.Random(SEED)
    for choice in [player.choose(Offer(ARMS, pending=pending)) for pending in range(3_000)]:
        player.learn(Outcome(choice, B_IS_BEST(choice, rng)))
    assert player.choose(Offer(ARMS)).probabilities[1] > MOST


@pytest.mark.statistical
@pytest.mark.thorough
def test_it_finds_the_best_tenth_of_a_thousand_arms():
    """None of 20 other seeds came near the bound."""
    offer = Offer(tuple(Arm(str(number)) for number in range(1_000)))

    def loss_of(choice, rng):
        return rng.gauss(choice.index / 100, 1)

    choices = play(new_player(), loss_of, 2_000, lambda _: offer)
    assert sum(choice.index < 100 for choice in choices[-500:]) > 0.25 * 500


@pytest.mark.thorough
def test_a_restart_before_every_round_changes_nothing_and_the_state_stays_small():
    twin, player = new_player(), new_player()
    for seed in range(400):
        state = decode(encode(player.policy.dump()))
        player = new_player()
        player.draws = twin.draws
        player.policy.restore(state)
        assert play(player, heavy, 3, seed=seed) == play(twin, heavy, 3, seed=seed)
    assert encode(player.policy.dump()) == encode(twin.policy.dump())
    assert len(encode(twin.policy.dump())) < 25_000


@pytest.mark.parametrize("contamination", [-0.01, 0.5, math.nan])
def test_an_impossible_contamination_is_refused(contamination):
    with pytest.raises(ValidationError, match="contamination"):
        AutoSettings(contamination=contamination)


@pytest.mark.statistical
@pytest.mark.thorough
@pytest.mark.parametrize("at", [0, 3, 7])
def test_a_false_outcome_among_the_first_outcomes_does_no_lasting_harm(at):
    rounds = iter(range(2_000))

    def loss_of(choice, rng):
        if next(rounds) == at or (choice.arm.name != "b" and rng.random() < 0.01):
            return -5_000
        return -rng.uniform(30, 50) * (rng.random() < (0.3 if choice.arm.name == "b" else 0.1))

    # A false outcome that was believed would leave "b" next to nothing.
    assert share(play(new_player(0.01), loss_of, 2_000)[1_500:], "b") > MOST
