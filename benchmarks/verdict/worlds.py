"""The worlds. The first arm of each is the holdout's, where a run has one."""

import math
from collections.abc import Callable
from itertools import combinations

from benchmarks.verdict.world import (
    Audience,
    World,
    everyone,
    log_normal,
    normal,
    orders,
    pareto,
    step,
)

_HALVES = {"holdout": {"arm": "a", "share": 0.5}}
_SUMMED = {"feedback": {"combine": "sum", "window_seconds": 20}}
_SLOTS = 1, 0.5, 0.25
_LOSS = {"objective": "loss"}
_COUNTRIES = [
    Audience(0.25, {"a": 0.8, "b": 0.2}, {"country": "DE"}),
    Audience(0.75, {"a": 0.1, "b": 0.4}, {"country": "US"}),
]
_SALE = step(0.05, 0.15, 2_000)


def _daily(mean: float) -> Callable[[int], float]:
    return lambda time: mean * (1 + 0.6 * math.sin(time / 200))


def _rising(start: float, slope: float) -> Callable[[int], float]:
    return lambda time: start + slope * time


def _page(name: str, story: str, mean: Callable[[int, int], float]) -> World:
    factors = {"title": ["t0", "t1", "t2"], "image": ["i0", "i1"]}
    means = {f"title=t{t},image=i{i}": mean(t, i) for t in range(3) for i in range(2)}
    return World(name, story, [Audience(1, means)], normal(1), settings={"factors": factors})


_OUTAGE = range(1_001, 3_000)

WORLDS = [
    World("countries", "A quarter prefer a by far, and the rest prefer b", _COUNTRIES),
    World(
        "segments", "The same, reported by country", _COUNTRIES, settings={"segments": ["country"]}
    ),
    World(
        "niche",
        "One arm pays 3 to a fifth of visitors, and the other 1 to all",
        [
            Audience(0.2, {"a": 1, "niche": 3}, {"fan": True}),
            Audience(0.8, {"a": 1, "niche": 0}, {"fan": False}),
        ],
        normal(0.5),
    ),
    World(
        "half-known",
        "Half of the requests have a context, and spend more",
        [Audience(0.5, {"b": 8, "a": 8.5}, {"member": True}), Audience(0.5, {"b": 2, "a": 2.5})],
        normal(1),
    ),
    World("sale", "Three equal arms go from 5% to 15%", everyone(a=_SALE, b=_SALE, c=_SALE)),
    World(
        "newcomer",
        "An arm at 20% is added as the old one goes from 5% to 22%",
        everyone(a=step(0.05, 0.22, 2_000), new=0.2),
        joins={"new": 2_000},
    ),
    World(
        "overtaken",
        "a pays 10 and b 7, until a falls to 4",
        everyone(b=7, a=step(10, 4, 5_000)),
        normal(2),
        decisions=7_000,
    ),
    World(
        "silent",
        "The fastest provider stops answering",
        everyone(b=300, a=100, c=400),
        log_normal(0.5),
        settings=_LOSS,
        reported=lambda arm, time, outcome, _: None if arm == "a" and time > 2_000 else outcome,
        must_warn=("arm_silent", "a", 3_200),
        never={"a": 2_500},
    ),
    World(
        "failing",
        "The fastest provider fails for good, and each failure is reported as 10,000",
        everyone(b=188, a=step(125, 10_000, 2_001), c=261),
        lambda mean, draw: mean if mean == 10_000 else log_normal(0.3)(mean, draw),
        settings=_LOSS,
        never={"a": 2_600},
    ),
    World(
        "outage",
        "Only clicks are reported, and for half of the run none is",
        everyone(a=0.2, b=0.6),
        settings=_HALVES
        | {"feedback": {"default": 0, "window_seconds": 20}, "exploration_floor": 0.2},
        reported=lambda _, time, click, __: click if click and time not in _OUTAGE else None,
        outage=_OUTAGE,
    ),
    World(
        "borrowed",
        "A discount doubles the first of three visits, and empties the others",
        everyone(a=0.3, discount=0.3),
        orders(0.5),
        settings=_HALVES | _SUMMED,
        visits=3,
        never={"discount": 500},
        carry_over=lambda arm, visit: 1 if arm == "a" else 0 if visit else 2,
    ),
    World(
        "bots",
        "2% of a poor arm's reports are huge and false",
        everyone(a=13, poor=10),
        log_normal(0.5),
        settings={"learner": {"kind": "auto", "contamination": 0.02}},
        reported=lambda arm, _, real, draw: 3e3 if arm == "poor" and draw.random() < 0.02 else real,
    ),
    World(
        "placeholder",
        "A quarter of the requests have the subject “undefined”",
        everyone(a=0.1, b=0.3),
        placeholder=0.25,
        must_warn=("frequent_subject", None, 1_200),
    ),
    World(
        "obvious",
        "10%, 12% and 25% buy, for a log-normal amount",
        everyone(a=0.1, b=0.12, c=0.25),
        orders(0.7),
        decisions=5_000,
    ),
    World("twins", "Two equal arms", everyone(a=0.1, b=0.1)),
    World("rare", "Two equal arms that 1% buy from", everyone(a=0.01, b=0.01), orders(1)),
    World(
        "crowd",
        "Twelve equal arms",
        [Audience(1, dict.fromkeys("abcdefghijkl", 5.0))],
        normal(1),
    ),
    World(
        "days", "Outcomes swing by 60% each day", everyone(a=_daily(10), b=_daily(11)), normal(2)
    ),
    World(
        "creeping",
        "The worse arm improves steadily, and passes the better one",
        everyone(a=10, b=_rising(8, 0.001)),
        normal(1),
    ),
    World(
        "riser",
        "An arm that was left behind jumps far ahead",
        everyone(a=10, b=step(7, 16, 2_000)),
        normal(1),
    ),
    World(
        "premium",
        "A worse arm is offered only to those who spend most",
        [Audience(0.3, {"a": 10, "premium": 9}), Audience(0.7, {"a": 3, "b": 2})],
        normal(2),
    ),
    World(
        "subsets",
        "Each request offers three of five arms",
        [
            Audience(0.1, {arm: level + "abcde".index(arm) / 2 for arm in arms})
            for level, arms in enumerate(reversed(list(combinations("abcde", 3))))
        ],
        normal(1),
    ),
    World(
        "slow failures",
        "An arm is quick, but for a tenth of calls that take very long to report",
        everyone(a=100, b=130),
        lambda mean, draw: (
            draw.gauss(mean, 10)
            if mean == 100
            else 850
            if draw.random() < 0.1
            else draw.gauss(50, 10)
        ),
        settings=_LOSS,
        delay=lambda _, outcome, __: outcome / 2,
    ),
    World(
        "dropped",
        "The slower provider never reports its slowest calls",
        everyone(a=100, b=130),
        log_normal(0.8),
        settings=_LOSS,
        reported=lambda arm, _, outcome, __: None if arm == "b" and outcome > 120 else outcome,
    ),
    World(
        "regulars",
        "Ten visits each, by subjects who differ widely, and no lift",
        everyone(a=5, b=5),
        log_normal(0.5),
        settings={"holdout": {"arm": "a", "share": 0.2}, "feedback": {"window_seconds": 20}},
        visits=10,
        habit=0.8,
    ),
    World(
        "heavy",
        "A lift of 30% in orders with σ = 2",
        everyone(a=0.2, b=0.26),
        orders(2),
        settings=_HALVES,
    ),
    World(
        "heavier",
        "A lift of 30% in orders with σ = 3",
        everyone(a=0.2, b=0.26),
        orders(3),
        settings=_HALVES,
    ),
    World(
        "pareto", "Outcomes with no variance", everyone(a=1, b=1.3), pareto(1.5), settings=_HALVES
    ),
    World(
        "tolerance",
        "Arms 0.25 apart, where 0.2 is tolerated",
        everyone(a=5, b=5.25, c=4),
        normal(1),
        settings={"goal": "decide", "tolerance": 0.2},
    ),
    World(
        "page",
        "Three slots, seen 100%, 50% and 25% of the time, for five arms from 10% to 30%",
        everyone(a=0.1, b=0.15, c=0.2, d=0.2, e=0.3),
        decisions=2_000,
        attention=_SLOTS,
    ),
    World(
        "even page",
        "The same slots, for four equal arms",
        everyone(a=0.3, b=0.3, c=0.3, d=0.3),
        decisions=2_000,
        attention=_SLOTS,
    ),
    _page("parts", "Three titles matter, and two images do not", lambda title, _: 5 + title / 2),
    _page(
        "matching parts",
        "The best title gains twice as much beside the second image, which harms the others",
        lambda title, image: 5 + (0.5 + image / 2 if title == 2 else -image / 4),
    ),
    _page(
        "clashing parts",
        "Each image suits another title, and neither is better on average",
        lambda title, image: 5 + (title == image) / 2,
    ),
]
