"""A minute of one sender, on a clock that the test moves."""

from contextlib import suppress
from random import Random
from types import SimpleNamespace

import pytest

from longarm.common.errors import ForbiddenError
from longarm.http.problems import RateLimitedError
from longarm.keys import rate_limit
from longarm.keys.rate_limit import RateLimit, network_of
from longarm.server.config import ServerConfig

SENDER = "key", "192.0.2.1"


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(rate_limit, "time", clock)
    return clock


@pytest.fixture
def limit():
    return RateLimit(ServerConfig().client_rate)


def items_in_a_minute(clock, limit, next_request):
    """Each request is let in as the gate does it: one item first, and then its own."""
    done, longest_wait = 0, 0
    for step in range(600):
        clock.now = step / 10
        pay, items = next_request()
        try:
            limit.check(SENDER)
            limit.take(SENDER, 1)
            pay(SENDER, items)
            done += items
        except RateLimitedError as refusal:
            longest_wait = max(longest_wait, refusal.wait_seconds)
    return done, longest_wait


@pytest.mark.parametrize("items", [100, 1_000, 1_400])
def test_a_greedy_sender_gets_at_most_7500_items_a_minute(clock, limit, items):
    done, _ = items_in_a_minute(clock, limit, lambda: (limit.take, items))
    assert 5_000 <= done <= 7_500


@pytest.mark.parametrize("seed", range(10))
def test_no_mix_of_requests_gets_more_or_leaves_a_longer_debt(clock, limit, seed):
    draw = Random(seed)

    def next_request():
        if draw.random() < 0.5:
            return limit.take, draw.choice([1, 50, 1_000, 1_499])
        return limit.prepay, draw.choice([1, 400, 1_000, 10**6])

    done, longest_wait = items_in_a_minute(clock, limit, next_request)
    assert 0 < done <= 7_500
    assert longest_wait <= 10 + 1e-6


def test_a_slow_request_leaves_a_debt_of_ten_seconds_at_most(clock, limit):
    limit.charge(SENDER, 10**9)
    clock.now = 9.9
    with pytest.raises(RateLimitedError):
        limit.check(SENDER)
    clock.now = 10.1
    limit.check(SENDER)


def test_a_request_that_could_never_be_paid_for_is_refused_for_good(limit):
    with pytest.raises(ForbiddenError, match="under 1,500 items"):
        limit.take(SENDER, 1_500)


@pytest.mark.parametrize(("items", "seconds"), [(500, 0), (1_000, 5), (3_000, 25)])
def test_what_is_prepaid_goes_through_once_it_is_paid_for(clock, limit, items, seconds):
    for clock.now in range(60):
        with suppress(RateLimitedError):
            limit.check(SENDER)
            limit.prepay(SENDER, items)
            break
    assert clock.now == seconds


def test_a_small_upload_does_not_use_up_what_a_large_one_has_paid(clock, limit):
    with pytest.raises(RateLimitedError):
        limit.prepay(SENDER, 1_000)
    clock.now = 6
    limit.prepay(SENDER, 10)
    limit.prepay(SENDER, 1_000)


def test_the_addresses_of_one_ipv6_subscriber_share_a_bucket():
    assert network_of("2001:db8:0:1::1") == network_of("2001:db8:0:1:ffff::2")
    assert network_of("2001:db8:0:1::1") != network_of("2001:db8:0:2::1")
    assert (
        network_of("::ffff:192.0.2.1") == network_of("192.0.2.1") != network_of("::ffff:192.0.2.2")
    )
    assert network_of("not:an:address") == "not:an:address"
