"""The sums behind a verdict: what they depend on, and what they keep."""

import pickle
from random import Random

import pytest

from longarm.database import codec
from longarm.decisions.readers.entries import Entries
from longarm.decisions.readers.evidence import ArmEvidence
from longarm.decisions.readers.segments import Segments
from longarm.decisions.readers.waits import Waits
from longarm.reports.snapshot import READERS
from tests.compatibility.differences import assert_none, differences
from tests.support.shop import DAY, Shop, holds

SETTINGS = {
    "arms": ["a", "b", "c"],
    "holdout": {"arm": "a", "share": 0.2},
    "segments": ["country"],
    "metrics": {"cost": {}},
}


def visitor(number):
    country = ["DE", "FR", "US"][number % 3]
    return {"subject": f"s{number}", "context": {"country": country, "size": number % 7}}


def stored(shop, kinds=READERS):
    snapshot = shop.bandit._workspace.snapshot()
    return b"".join(codec.encode(snapshot[kind].dump()) for kind in kinds)


def test_any_batches_and_restarts_end_in_the_same_state(monkeypatch):
    log, take = [], ArmEvidence.take
    monkeypatch.setattr(
        ArmEvidence, "take", lambda self, new: (log.extend(new._entries), take(self, new))
    )
    shop = Shop(**SETTINGS, sticky_seconds=DAY, feedback={"combine": "sum", "window_seconds": 15})
    made = shop.play(
        1_500, lambda *_: {"reward": shop.draw.random(), "metrics": {"cost": 1}}, visitor
    )
    shop.report_on((one, 5.0) for one in made[:400:3])
    shop.now += 100
    live, experiment = (
        stored(shop, [ArmEvidence, Segments, Waits]),
        shop.bandit._workspace.experiment,
    )
    monkeypatch.undo()
    assert len(log) > 2_500

    draw, readers = Random(0), [kind(experiment) for kind in (ArmEvidence, Segments, Waits)]
    while (done := readers[0].position) < len(log):
        entries = Entries(log[done : done + draw.choice([1, 1, 1, 7, 90, 700])])
        for at, reader in enumerate(readers):
            reader.read(entries)
            if draw.random() < 0.3:
                readers[at] = type(reader)(experiment)
                readers[at].load(
                    reader.version, reader.position, codec.decode(codec.encode(reader.dump()))
                )
    assert b"".join(codec.encode(reader.dump()) for reader in readers) == live


def test_the_order_in_which_outcomes_come_changes_no_figure():
    def report(key):
        shop = Shop(**SETTINGS, feedback={"window_seconds": 9 * DAY})
        made = shop.play(3_000, lambda *_: None, visitor, seconds=DAY / 10)
        outcomes = [
            (one, (one.arm == "c") + at % 7 + shop.draw.gauss(0, 1)) for at, one in enumerate(made)
        ]
        shop.report_on(sorted(outcomes, key=key))
        return shop.report(by="country")

    in_order = report(lambda _: 0)
    assert in_order["verdict"]["arm"] == "c"
    for key in (lambda one: (one[0].arm, -one[1]), lambda one: one[1]):
        assert_none(differences(in_order, report(key), tolerance=1e-6))


@pytest.mark.thorough
def test_how_fast_the_calls_come_changes_no_choice():
    def choices(seconds):
        shop = Shop(goal="decide", arms=["a", "b", "c"])
        made = shop.play(1_500, shop.normal(a=0, b=0.2, c=0.5), batch=50, seconds=seconds)
        return [(one.arm, one.probability) for one in made]

    assert choices(0) == choices(0.003) == choices(60)


def test_a_pickled_copy_spreads_the_traffic_as_the_original_does():
    shop = Shop(goal="decide", arms=["a", "b", "c"])
    shop.play(700, shop.normal(a=0, b=0.2, c=0.3))
    shop.bandit._clock = float
    copy = pickle.loads(pickle.dumps(shop.bandit))
    assert (
        copy.act(distribution=True).distribution == shop.bandit.act(distribution=True).distribution
    )


def test_one_decision_from_a_clock_that_is_30_days_ahead_is_only_itself_odd():
    shop = Shop(holdout={"arm": "a", "share": 0.3})
    outcome = shop.normal(a=0, b=0.5)
    shop.play(200, outcome)
    shop.now += 30 * DAY
    shop.play(1, outcome, batch=1)
    shop.now -= 30 * DAY
    shop.play(3_000, outcome, seconds=DAY / 10)
    shop.bandit.act()
    report = shop.report()
    assert (report["verdict"]["code"], report["verdict"]["arm"]) == ("beats_holdout", "b")
    assert holds(report["lift"], 0.25)
    assert shop.report(since="2026-01-02", until="2026-01-03")["learned"] == 1_000


@pytest.mark.parametrize("rest", [50, 2_000], ids=["waiting", "summed"])
def test_a_segments_value_is_stored_only_once_ten_subjects_share_it(rest):
    shop = Shop(segments=["city"], feedback={"window_seconds": 1})

    def play(count, city, subjects):
        def request(number):
            return {"subject": f"{city} {number % subjects}", "context": {"city": city}}

        shop.play(count, lambda *_: 1, request, batch=subjects)

    play(45, "Ninetown", 9)
    play(40, "Tentown", 10)
    play(rest, "Oslo", 50)
    assert (b"Ninetown" in stored(shop), b"Tentown" in stored(shop)) == (False, True)
    shown = {one["value"]: one["decisions"] for one in shop.report(by="city")["segments"]}
    assert shown == {"Oslo": rest, "Tentown": 40, "other": 45}


@pytest.mark.thorough
def test_rare_values_are_pooled_and_the_state_hardly_grows():
    shop, sizes = Shop(segments=["city"], arms=[]), []

    def request(number):
        city = "Oslo" if number > 1_100 and number % 2 else f"town {number}"
        return {"context": {"city": city}, "arms": shop.draw.sample("abcd", 2)}

    for _ in range(3):
        shop.play(6_144, lambda *_: shop.draw.random(), request, batch=1_024)
        sizes.append(len(stored(shop, [ArmEvidence, Segments])))
    oslo, others = shop.report(by="city")["segments"]
    assert [(one["value"], one["pooled"]) for one in (oslo, others)] == [
        ("Oslo", False),
        ("other", True),
    ]
    assert oslo["decisions"] + others["decisions"] == shop.made
    assert sizes[2] < 1.2 * sizes[1]
