"""Awkward traffic: each case plays a learner through one kind of trouble, and gives one figure.

The seed also draws the case's rates and lengths, so a learner cannot be tuned to one set of them.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.arena.rivals import TextbookThompson
from longarm.learners.base import Learner
from longarm.learners.offers import Arm, Choice, Offer
from longarm.learners.outcomes import Outcome
from longarm.learners.player import Player
from longarm.learners.randomness import seed_from

Array = NDArray[np.float64]
Rng = np.random.Generator

_BATCH = 20
_PENALTY = 30.0
_LATENCIES = np.array([0.8, 2.3, 2.5, 3.6, 3.8, 5.0, 7.0, 12.0])


class Run:
    def __init__(self, learner: Learner, seed: int) -> None:
        self.player = Player(learner, seed_from(seed))
        self.rng = np.random.default_rng(seed)

    def play(
        self, losses: Array, offers: Sequence[Offer] | None = None, batch: int = _BATCH
    ) -> NDArray[np.int64]:
        """Plays a round for each row of `losses`, and returns the arms that were played."""
        offers = offers or [Offer(_arms(losses.shape[1]))] * len(losses)
        played: list[int] = []
        for start in range(0, len(losses), batch):
            some = offers[start : start + batch]
            choices = self.player.choose_all(some)
            rows = zip(choices, losses[start : start + batch].tolist(), strict=True)
            self.player.learn_all([Outcome(choice, row[choice.index]) for choice, row in rows])
            played += [choice.index for choice in choices]
        return np.array(played)

    def clicks(self, rates: Any, rounds: int | np.int64 | None = None) -> Array:
        shape = (rounds, len(rates)) if rounds else np.shape(rates)
        losses: Array = -1.0 * (self.rng.random(shape) < rates)
        return losses

    def calls(self, rounds: int | np.int64, failing: float = 0.0) -> Array:
        """Returns eight providers' latencies. The fastest fails with the probability `failing`."""
        losses: Array = _LATENCIES * self.rng.lognormal(0, 0.2, (rounds, len(_LATENCIES)))
        losses[self.rng.random(rounds) < failing, 0] = _PENALTY
        return losses


def _arms(number: int) -> list[Arm]:
    return [Arm(f"arm-{at}") for at in range(number)]


def _until_it_leads(played: NDArray[np.int64], arm: int = 0) -> float:
    """Counts the rounds until the arm has 50 of 100 in a row, or all rounds if it never does."""
    leads = np.convolve(played == arm, np.ones(100), "valid") >= 50
    return float(leads.argmax() + 100 if leads.any() else len(played))


def partial_outage(run: Run) -> float:
    run.play(run.calls(run.rng.integers(1_000, 5_000)))
    run.play(run.calls(run.rng.integers(1_000, 4_000), failing=run.rng.uniform(0.1, 0.4)))
    return _until_it_leads(run.play(run.calls(6_000)))


def _full_outage(run: Run) -> NDArray[np.int64]:
    run.play(run.calls(run.rng.integers(1_000, 5_000)), batch=1)
    return run.play(run.calls(run.rng.choice([1_000, 10_000]), failing=1), batch=1)


def calls_lost(run: Run) -> float:
    return float(np.sum(_full_outage(run) == 0))


def return_after_outage(run: Run) -> float:
    _full_outage(run)
    return _until_it_leads(run.play(run.calls(4_000), batch=1))


def late_arm(run: Run) -> float:
    usual, sale = run.rng.uniform(0.03, 0.07), run.rng.uniform(0.22, 0.3)
    run.play(run.clicks([usual], run.rng.integers(2_000, 8_000)))
    return float(np.mean(run.play(run.clicks([sale, (usual + sale) / 2], 5_000)) == 1))


def shared_swings(run: Run) -> float:
    gaps, times = 0.3 * np.append(0, np.linspace(0.4, 1, 8)[1:]), np.arange(20_000)
    wave = np.sin(2 * np.pi * times / 10 ** run.rng.uniform(2, 4))
    level = run.rng.uniform(1, 5) * (np.sign(wave) if run.rng.random() < 0.5 else wave)
    losses = gaps + level[:, None] + run.rng.standard_normal((len(times), len(gaps)))
    batch = int(run.rng.choice([10, 20, 50]))
    rivals = (
        Run(TextbookThompson(seed), seed) for seed in run.rng.integers(2**31, size=3).tolist()
    )
    thompson = np.mean([gaps[rival.play(losses, batch=batch)].sum() for rival in rivals])
    return float(gaps[run.play(losses, batch=batch)].sum() / thompson)


def sleeper(run: Run) -> float:
    rates = np.array([0.02, 0.1, *run.rng.uniform(0.02, 0.06, run.rng.integers(3))])
    run.play(run.clicks(rates, run.rng.integers(4_000, 8_000)))
    rates[0] = run.rng.uniform(0.18, 0.25)
    return _until_it_leads(run.play(run.clicks(rates, 6_000)))


def odd_first_outcomes(run: Run) -> float:
    odd = run.rng.choice([1e-40, 1e15]) * (np.arange(10) % 2)
    run.play(np.column_stack([odd, odd]), batch=1)
    losses = run.rng.normal([10, 15], run.rng.choice([0, 1, 5]), (1_200, 2))
    return float(np.mean(run.play(losses)[1_000:] == 0))


def sorted_history(run: Run) -> float:
    offer, direction = Offer(_arms(2)), run.rng.choice([-1, 1])
    losses = np.sort(run.clicks([0.2, 0.02], 5_000), axis=0)[::direction]
    for arm in run.rng.permutation(2).tolist():
        choice = Choice(offer, [0.5, 0.5], arm)
        run.player.learn_all(
            [Outcome(choice, loss, is_timed=False) for loss in losses[:, arm].tolist()]
        )
    return run.player.choose(offer).probabilities[0]


def _stores(run: Run, stores: int) -> float:
    better, visits = run.rng.integers(2, size=stores), run.rng.integers(stores, size=40 * stores)
    name, arms = (str, int)[run.rng.integers(2)], _arms(2)
    offers = [Offer(arms, {"store": name(store)}) for store in visits.tolist()]
    losses = run.clicks(np.where(better[visits, None] == [0, 1], 0.7, 0.3))
    return float(np.mean((run.play(losses, offers, 100) == better[visits])[-5 * stores :]))


def _gain(run: Run, rates: Array, offers: Sequence[Offer]) -> float:
    """Scores the last fifth of the run: 0 for uniform play, and 1 for the best possible."""
    played, late = run.play(run.clicks(rates), offers), slice(-len(rates) // 5, None)
    got, uniform = rates[np.arange(len(rates)), played][late].mean(), rates[late].mean()
    return float((got - uniform) / (rates[late].max(axis=1).mean() - uniform))


def _fresh(features: Sequence[Any]) -> list[Arm]:
    return [Arm(f"slot-{at}", one) for at, one in enumerate(features)]


def long_vectors(run: Run) -> float:
    vectors = run.rng.random((2_500, 4, run.rng.choice([128, 1_024]))).round(3)
    rates = 0.1 + 0.6 * vectors[:, :, run.rng.integers(64, vectors.shape[2])]
    return _gain(run, rates, [Offer(_fresh(row)) for row in vectors.tolist()])


def matching(run: Run) -> float:
    users, items = run.rng.normal(size=(4_500, 16)), run.rng.normal(size=(4_500, 8, 16))
    rates = 1 / (1 + np.exp(1.8 - np.vecdot(users[:, None], items) / 3))
    pairs = zip(users.tolist(), items.tolist(), strict=True)
    offers = [Offer(_fresh([{"v": v} for v in row]), {"taste": user}) for user, row in pairs]
    return _gain(run, rates, offers)


def _titles(run: Run, as_text: bool) -> float:
    words = run.rng.integers(run.rng.choice([40, 400]), size=(3_000, 5, 6))
    words[run.rng.random(words.shape[:2]) < 0.2, 2] = -1
    titles = np.char.add("w", (words + 1).astype(str)).tolist()
    rows: Iterator[list[Any]] = ([" ".join(t) if as_text else t for t in row] for row in titles)
    offers = [Offer(_fresh([{"title": title} for title in row])) for row in rows]
    return _gain(run, np.where((words < 0).any(axis=2), 0.3, 0.1), offers)


def swapped_segments(run: Run) -> float:
    arms, before = _arms(3), run.rng.integers(3_000, 10_000)
    segments = run.rng.integers(3, size=before + 3_000)
    best = (segments + (np.arange(len(segments)) >= before)) % 3
    offers = [Offer(arms, {"segment": "xyz"[segment]}) for segment in segments.tolist()]
    played = run.play(run.clicks(np.where(best[:, None] == range(3), 0.3, 0.1)), offers)
    return float(np.mean((played == best)[-1_000:]))


@dataclass(frozen=True, slots=True)
class Case:
    figure: str
    play: Callable[[Run], float]


CASES = {
    "partial-outage": Case("Calls until the recovered provider leads again", partial_outage),
    "outage": Case("Calls lost to a dead provider", calls_lost),
    "outage-over": Case("Calls until it leads again", return_after_outage),
    "late-arm": Case("Share that a worse arm gets, when it joins in a sale", late_arm),
    "swings": Case("Regret under shared swings, over Thompson sampling's", shared_swings),
    "sleeper": Case("Rounds until an abandoned arm that has become best leads", sleeper),
    "odd-start": Case("The better arm's share, 1,000 after odd outcomes", odd_first_outcomes),
    "sorted-history": Case("The better arm's probability after a sorted import", sorted_history),
    "200-stores": Case("Right choices after 35 visits to a store", lambda run: _stores(run, 200)),
    "2000-stores": Case("The same", lambda run: _stores(run, 2_000)),
    "long-vectors": Case("Gain, where one position of up to 1,024 matters", long_vectors),
    "matching": Case("Gain, where a user's vector must match the arm's", matching),
    "words": Case("Gain, where one word in a title matters", lambda run: _titles(run, True)),
    "tags": Case("The same, sent as a list of tags", lambda run: _titles(run, False)),
    "swap": Case("Right choices, 2,000 after segments swap their best arms", swapped_segments),
}
