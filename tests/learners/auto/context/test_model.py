"""What `auto` promises with context and features."""

import math
import random
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longarm.database.codec import decode, encode
from longarm.learners.auto.context import sparse
from longarm.learners.auto.context.basis import MAX_COLUMNS
from longarm.learners.offers import Arm, Offer
from longarm.learners.outcomes import Outcome
from tests.learners.auto.playing import ARMS, gaussian, new_player, play, share

PAIR = ARMS[:2]


def play_hidden_switch(context_of, rounds=500, arms=PAIR):
    """The better arm depends on a coin, which the context shows. Returns how often it was found."""
    coins = []

    def offer_of(rng):
        coins.append(rng.random() < 0.5)
        return Offer(arms, context_of(coins[-1], rng))

    player = new_player()
    choices = play(
        player, lambda choice, rng: rng.gauss(choice.index != coins[-1], 0.5), rounds, offer_of
    )
    hits = [choice.index == coin for choice, coin in zip(choices, coins, strict=True)]
    return sum(hits[-200:]) / 200


@pytest.mark.statistical
def test_it_learns_which_arm_suits_each_category():
    assert play_hidden_switch(lambda coin, rng: {"plan": "pro" if coin else "free"}) > 0.84


@pytest.mark.statistical
@pytest.mark.thorough
@pytest.mark.parametrize(
    "context_of",
    [
        pytest.param(
            lambda coin, rng: {"query": f"{rng.random()} {'Cheap!' if coin else 'good'} shoes"},
            id="a word in a text",
        ),
        pytest.param(
            lambda coin, rng: {
                "x": rng.uniform(1, 2) if coin else rng.choice([0, 2]) + rng.random()
            },
            id="the middle of a range",
        ),
        pytest.param(
            lambda coin, rng: {"x": (x := rng.random() < 0.5), "y": x ^ coin},
            id="two flags together",
        ),
        pytest.param(
            lambda coin, rng: {"v": [rng.gauss(2 * coin * (n == 80), 0.3) for n in range(100)]},
            id="a late place in a vector",
        ),
        pytest.param(lambda coin, rng: {"a": {"b": {"member": coin}}}, id="a nested flag"),
        pytest.param(lambda coin, rng: {"tags": ["x", "y"][: 1 + coin]}, id="a list"),
        pytest.param(lambda coin, rng: {"coupon": "yes"} if coin else None, id="a missing key"),
        pytest.param(lambda coin, rng: {"x": 1e-9 * rng.gauss(coin, 0.1)}, id="a tiny number"),
        pytest.param(lambda coin, rng: {"x": 1e14 + 1e6 * coin}, id="a huge number"),
        pytest.param(lambda coin, rng: {"code": 2 if coin else rng.choice([1, 3])}, id="a code"),
        pytest.param(
            lambda coin, rng: {"x": 1e15 if rng.random() < 0.02 else rng.gauss(coin, 0.1)},
            id="a number with glitches",
        ),
    ],
)
def test_it_learns_from_any_kind_of_feature(context_of):
    assert play_hidden_switch(context_of) > 0.84


@pytest.mark.statistical
@pytest.mark.thorough
def test_an_id_does_not_drown_the_rest():
    def context_of(coin, rng):
        return {"user": f"u{rng.randrange(10**6)}", "member": coin}

    assert play_hidden_switch(context_of, rounds=1_000) > 0.9


@pytest.mark.statistical
@pytest.mark.thorough
def test_a_flag_is_found_among_more_useless_numbers_than_have_columns():
    def context_of(coin, rng):
        return {f"x{n}": rng.random() for n in range(MAX_COLUMNS + 2)} | {"member": coin}

    assert play_hidden_switch(context_of, rounds=600) > 0.85


@pytest.mark.statistical
@pytest.mark.thorough
@pytest.mark.parametrize("fresh_names", [False, True], ids=["old names", "new names"])
def test_it_matches_new_arms_to_the_context_by_their_features(fresh_names):
    numbers = count()

    def offer_of(rng):
        names = [str(next(numbers) if fresh_names else number) for number in range(4)]
        arms = [Arm(name, {"price": rng.uniform(0, 900)}) for name in names]
        return Offer(arms, {"buyer": rng.choice(["thrifty", "lavish"])})

    def mean(offer, arm):
        return arm.features["price"] * (1 if offer.context["buyer"] == "thrifty" else -1)

    late = play(new_player(), lambda c, rng: rng.gauss(mean(c.offer, c.arm), 200), 500, offer_of)
    hits = [c.arm == min(c.offer.arms, key=lambda arm: mean(c.offer, arm)) for c in late[300:]]
    assert sum(hits) > 0.9 * len(hits)


def test_an_empty_context_is_no_context():
    runs = [
        play(new_player(), gaussian(a=1, b=0, c=1), 200, lambda rng, c=context: Offer(ARMS, c))
        for context in (None, {}, {"nothing": {}})
    ]
    none, empty, hollow = ([list(choice.probabilities) for choice in run] for run in runs)
    assert none == empty == hollow


@pytest.mark.thorough
def test_a_restart_at_any_moment_changes_nothing():
    def offer_of(rng):
        arms = [Arm(name, [rng.random(), rng.random()]) for name in rng.sample("abcde", 3)]
        return Offer(arms, {"day": rng.randrange(30), "user": str(rng.random())})

    def loss_of(choice, rng):
        return choice.arm.features[0] * choice.offer.context["day"] + rng.paretovariate(1.5)

    twin, player = new_player(), new_player()
    for seed in range(90):
        state = decode(encode(player.policy.dump()))
        player = new_player()
        player.draws = twin.draws
        player.policy.restore(state)
        runs = [play(p, loss_of, 1 + seed % 13, offer_of, seed) for p in (player, twin)]
        assert runs[0] == runs[1]
    assert encode(player.policy.dump()) == encode(twin.policy.dump())


@pytest.mark.thorough
def test_results_do_not_depend_on_how_rich_requests_are_batched():
    singly, batched, rng = new_player(), new_player(), random.Random(0)

    def offer():
        arms = [Arm(name, {"v": [rng.random(), 1], "tag": rng.choice("xy")}) for name in "abc"]
        context = {"v": [rng.random(), rng.random()], "store": rng.randrange(90), "q": "red shoes"}
        return Offer(arms[: rng.choice([2, 3, 3, 3])], context)

    for _ in range(6):
        offers = [offer() for _ in range(50)]
        choices = batched.choose_all(offers)
        assert choices == list(map(singly.choose, offers))
        outcomes = [Outcome(c, rng.gauss(c.offer.context["store"] % 2 * c.index)) for c in choices]
        assert batched.learn_all(outcomes) == list(map(singly.learn, outcomes))
    assert encode(batched.policy.dump()) == encode(singly.policy.dump())


@pytest.mark.thorough
def test_the_state_levels_off_though_new_ids_never_stop_coming(monkeypatch):
    monkeypatch.setattr(sparse, "MAX_TERMS", 400)
    monkeypatch.setattr("longarm.learners.auto.context.sample.MAX_SAMPLE", 128)
    monkeypatch.setattr("longarm.learners.auto.context.dense.MAX_SAMPLE", 128)
    player, sizes = new_player(), []
    for seed in range(2):
        play(player, gaussian(a=0, b=1), 900, lambda r: Offer(PAIR, {"id": str(r.random())}), seed)
        sizes.append(len(encode(player.policy.dump())))
    assert sizes[1] < 1.15 * sizes[0]


numbers = st.floats(-1e15, 1e15) | st.integers(-(10**15), 10**15)
documents = st.dictionaries(
    st.sampled_from("xyz"),
    st.recursive(
        st.none() | st.booleans() | numbers | st.text(max_size=3),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("k"), inner),
        max_leaves=4,
    ),
)


@pytest.mark.thorough
@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(documents, documents, numbers), min_size=2, max_size=5))
def test_any_json_and_any_losses_leave_a_distribution(situations):
    player = new_player()
    for context, features, loss in situations * 15:
        choice = player.choose(Offer([Arm("a", features), Arm("b", context), Arm("c")], context))
        assert min(choice.probabilities) >= 0
        assert math.fsum(choice.probabilities) == pytest.approx(1)
        player.learn(Outcome(choice, loss + choice.index))


@pytest.mark.statistical
@pytest.mark.thorough
@pytest.mark.parametrize("size", [-500, 500])
def test_early_outliers_do_not_stick_to_names_whose_features_keep_changing(size):
    rounds = count()

    def offer_of(rng):
        return Offer([Arm(name, [rng.gauss(0, 1)]) for name in "abcd"])

    def loss_of(choice, rng):
        return size * (next(rounds) in (10, 14, 60)) + rng.gauss(choice.arm.features[0], 2)

    late = play(new_player(), loss_of, 800, offer_of)[500:]
    assert min(share(late, name) for name in "abcd") > 0.15
