"""Reports on a range of dates, and percentiles."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from tests.support.api import assert_refused
from tests.support.shop import DAY, Shop, holds


def three_days():
    """On the second, the arms are the other way round. The last 100 decisions get no outcome."""
    shop = Shop(segments=["country"], metrics={"cost": {}}, holdout={"arm": "a", "share": 0.2})
    for day, (a, b) in enumerate([(10, 11), (21, 20), (30, 31)]):
        reward = shop.normal(a=a, b=b)

        def outcome(*asked, reward=reward, day=day):
            return (
                None if shop.made >= 2_900 else {"reward": reward(*asked), "metrics": {"cost": day}}
            )

        shop.play(1_000, outcome, lambda _: {"context": {"country": "DE"}}, seconds=DAY / 10)
    return shop


def test_a_range_has_only_the_decisions_made_then():
    shop = three_days()
    day = shop.report(since="2026-01-02", until=datetime(2026, 1, 3, tzinfo=UTC), by="country")
    assert day["covers"] == {"since": "2026-01-02T00:00:00Z", "until": "2026-01-03T00:00:00Z"}
    assert (day["decisions"], day["learned"], day["pending"]) == (1_000, 1_000, 0)
    assert (day["verdict"]["arm"], day["segments"][0]["verdict"]["arm"]) == ("a", "a")
    assert holds(day["lift"], -0.5)
    assert (day["metrics"]["cost"]["mean"], day["segments"][0]["decisions"]) == (1, 1_000)
    assert [arm["percentiles"]["50"] for arm in day["arms"]] == pytest.approx([21, 20], rel=0.03)
    last = shop.report(since="2026-01-03")
    assert (last["decisions"], last["learned"], last["pending"]) == (1_000, 900, 100)
    assert shop.report()["covers"] is None


def test_a_range_that_cuts_a_period_says_how_it_was_widened():
    shop = three_days()
    report = shop.report(since="2026-01-02T05:00:00Z", until="2026-01-02T13:00:00Z")
    since, until = map(datetime.fromisoformat, report["covers"].values())
    assert (
        since <= datetime(2026, 1, 2, 5, tzinfo=UTC) < datetime(2026, 1, 2, 13, tzinfo=UTC) <= until
    )
    times = (one.expires_at - timedelta(days=1) for one in shop.decisions)
    assert report["learned"] == sum(since <= time < until for time in times) < 1_000


def test_an_empty_range_is_an_empty_report():
    report = three_days().report(until="2025-06-01")
    assert (report["decisions"], report["leader"], report["verdict"]["code"]) == (
        0,
        None,
        "too_early",
    )


def test_percentiles_are_within_2_percent_and_follow_corrections():
    shop, told = (
        Shop(arms=["a"], sticky_seconds=DAY, feedback={"combine": "sum", "window_seconds": 1}),
        [],
    )

    def outcome(*_):
        told.append(shop.draw.lognormvariate(5, 1))
        return told[-1]

    made = shop.play(2_000, outcome, lambda number: {"subject": f"s{number}"})
    shop.report_on((one, 1e4) for one in made[:60])
    totals = np.array(told) + 1e4 * (np.arange(2_000) < 60)
    expected = np.percentile(totals, [50, 95, 99], method="inverted_cdf")
    assert list(shop.arms()["a"]["percentiles"].values()) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("sinse=2026-01-01", "sinse"),
        ("since=yesterday", "since"),
        ("since=2026-01-02&until=2026-01-01", "before"),
    ],
)
def test_a_bad_query_is_refused(sqlite_api, query, cause):
    refused = sqlite_api.get(f"/experiments/{sqlite_api.create()}/report?{query}")
    assert_refused(refused, 422, "invalid_request", cause)


def test_the_route_and_the_dashboard_take_a_range(sqlite_api):
    name = sqlite_api.create()
    sqlite_api.play(name, 100, lambda arm: {"reward": 2.5})
    for query, count in (("since=2001-01-01", 100), ("until=2001-01-01T12:00:00Z", 0)):
        assert sqlite_api.ok("GET", f"/experiments/{name}/report?{query}")["learned"] == count
    assert (
        "made from 2001-01-01 00:00"
        in sqlite_api.get(f"/dashboard/{name}?since=2001-01-01&until=").text
    )
    assert sqlite_api.get(f"/dashboard/{name}?since=soon").status_code == 422
