"""The promises of the learner interface. Every run is seeded."""

import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longarm.database.codec import encode
from longarm.learners.base import Treatment
from longarm.learners.memory import MAX_REMEMBERED_ARMS
from longarm.learners.offers import Arm, Choice, Offer
from longarm.learners.outcomes import Outcome
from tests.learners.driving import SEED, drive, noisy, restarted, share
from tests.learners.subjects import ALL, LEARNING, SERVED, each

MEANS = {"a": 0.8, "b": 0.8, "c": 0.2}
EXTREMES = (1e15, -1e15, 0.0, 5e-324, 1.0)


def assert_distribution(choice):
    assert len(choice.probabilities) == len(choice.offer.arms)
    assert all(0 <= probability <= 1 for probability in choice.probabilities)
    assert math.fsum(choice.probabilities) == pytest.approx(1, abs=1e-9)
    assert choice.probability > 0


def test_the_registry_is_discovered_in_every_tuning():
    names = {subject.name for subject in SERVED}
    assert names >= {"uniform", "ftpl-theory-plain", "hvt-ucb-practical", "linucb", "thompson"}


@each(ALL)
@settings(max_examples=10, derandomize=True, deadline=None, database=None)
@given(
    history=st.lists(
        st.tuples(
            st.lists(st.integers(0, 2), min_size=1, unique=True),
            st.floats(-1e15, 1e15),
            st.none() | st.floats(0, 1e15),
            st.integers(0, 10**6),
            st.booleans(),
        ),
        min_size=3,
        max_size=12,
    )
)
def test_any_history_of_any_subsets_gives_a_distribution(subject, history):
    player, arms = subject.player(), subject.arms()
    for offered, loss, scale, pending, defaulted in history:
        choice = player.choose(Offer([arms[i] for i in offered], pending=pending))
        assert_distribution(choice)
        assert player.learn(Outcome(choice, loss, scale, defaulted)) in Treatment


@pytest.mark.thorough
@each(ALL)
def test_extreme_losses_leave_a_distribution(subject):
    player, arms, rng = subject.player(), subject.arms(), random.Random(0)
    for _ in range(400):
        choice = player.choose(Offer(arms))
        assert_distribution(choice)
        player.learn(Outcome(choice, rng.choice(EXTREMES)))


@each(SERVED)
def test_an_outcome_of_a_vanishing_probability_leaves_a_distribution(subject):
    player, offer = subject.player(), Offer(subject.arms())
    for loss in EXTREMES:
        player.learn(Outcome(Choice(offer, [5e-324, 0.5, 0.5], 0), loss))
        assert_distribution(player.choose(offer))


@pytest.mark.statistical
@each(ALL)
def test_frequencies_match_probabilities(subject):
    player, arms = subject.player(), subject.arms()
    drive(player, arms, noisy({"a": 0.5, "b": 0.51, "c": 0.52}), 350)
    choices = [player.choose(Offer(arms)) for _ in range(500)]
    for index in range(len(arms)):
        probabilities = [choice.probabilities[index] for choice in choices]
        deviation = math.sqrt(sum(probability * (1 - probability) for probability in probabilities))
        count = sum(choice.index == index for choice in choices)
        assert abs(count - sum(probabilities)) <= 4 * deviation + 1


@each(ALL)
def test_acting_changes_no_state(subject):
    player, arms = subject.player(), subject.arms()
    for rounds in (0, 350):
        drive(player, arms, noisy(MEANS), rounds)
        before = encode(player.policy.learner.dump())
        for offered in (arms, arms[:2], arms[::-1]):
            player.policy.learner.check(offered)
            player.choose(Offer(offered, {"country": "DE"}, pending=7))
        assert encode(player.policy.learner.dump()) == before


@each(ALL)
@pytest.mark.parametrize("restart_at", [0, 1, pytest.param(500, marks=pytest.mark.thorough)])
def test_a_restart_changes_no_choice(subject, restart_at):
    twin, arms = subject.player(seed=3), subject.arms()
    drive(twin, arms, noisy(MEANS, spread=3), restart_at)
    player = restarted(subject, twin)
    runs = [drive(player, arms, noisy(MEANS, spread=3), 60) for player in (player, twin)]
    assert runs[0] == runs[1]
    assert encode(player.policy.dump()) == encode(twin.policy.dump())


@each(SERVED)
@pytest.mark.parametrize("size", [pytest.param(7, marks=pytest.mark.thorough), 150])
def test_results_do_not_depend_on_how_offers_and_outcomes_are_batched(subject, size):
    singly, batched = subject.player(), subject.player()
    arms, loss_of, rng = subject.arms(), noisy(MEANS, spread=3), random.Random(0)
    for start in range(0, 450, size):
        offers = [
            Offer(rng.choice([arms, arms, arms[1:]]), {"size": rng.random()}, pending=number % 50)
            for number in range(start, start + size)
        ]
        choices = batched.choose_all(offers, floor=0.1)
        assert choices == [singly.choose(offer, floor=0.1) for offer in offers]
        outcomes = [Outcome(choice, loss_of(choice.arm.name)) for choice in choices]
        assert batched.learn_all(outcomes) == list(map(singly.learn, outcomes))
    assert encode(batched.policy.dump()) == encode(singly.policy.dump())


@each(ALL)
def test_a_copy_shares_nothing_with_its_original(subject):
    original, copy, arms = subject.player(), subject.player(), subject.arms()
    drive(original, arms, noisy(MEANS), 30)
    state = original.policy.dump()
    before = encode(state)
    copy.policy.restore(state)
    drive(copy, arms, noisy(MEANS), 30)
    assert encode(original.policy.dump()) == encode(state) == before


@pytest.mark.statistical
@pytest.mark.thorough
@each(LEARNING)
def test_it_beats_uniform_play_though_outcomes_come_late_and_out_of_order(subject):
    rounds, delay = 2_000, 200
    player, arms, loss_of, rng = subject.player(), subject.arms(), noisy(MEANS), random.Random(SEED)
    waiting, played = [], []
    for _ in range(rounds):
        choice = player.choose(Offer(arms, pending=len(waiting)))
        played.append(choice.arm.name)
        waiting.append(Outcome(choice, loss_of(choice.arm.name)))
        if len(waiting) > delay:
            player.learn(waiting.pop(rng.randrange(len(waiting))))
    assert share(played[rounds // 2 :], "c") > 0.55


@pytest.mark.thorough
@each(SERVED)
def test_state_levels_off_though_new_arms_never_stop_coming(subject):
    player, template, sizes = subject.player(), subject.arms()[:2], []
    loss_of = noisy(MEANS)
    for number in range(3_000):
        arms = [Arm(f"{arm.name}{number:04}", arm.features) for arm in template]
        drive(player, arms, lambda name: loss_of(name[0]), 1)
        if number in (MAX_REMEMBERED_ARMS + 100, 2_999):
            sizes.append(len(encode(player.policy.dump())))
    assert sizes[1] <= 1.02 * sizes[0]
