"""A subject over weeks: their arm, their logins, their resent orders and their refunds."""

import random
import secrets
from collections import Counter
from dataclasses import dataclass, field

import pytest
from sqlalchemy import func, select

from longarm.database import tables
from tests.support.api import Api, assert_refused, eventually, serving
from tests.support.clock import Clock
from tests.support.stored import assert_learner_matches_log, query, trust_the_clock

HOUR, DAY = 3_600, 86_400
SUMMED = {"window_seconds": HOUR, "combine": "sum", "default": 0}


@pytest.fixture(scope="module")
def timed(tmp_path_factory):
    """A server whose `clock` moves, with keys."""
    folder = tmp_path_factory.mktemp("timed")
    clock = Clock(folder)
    with serving(f"sqlite:///{folder / 'db'}", admin_key="k" * 32, clock=clock) as api:
        api.clock = clock
        yield api


def report_on(api, name, subject, **report):
    return api.post("/feedback", json={"experiment": name, "subject": subject, **report})


def totals(results):
    return {arm["name"]: arm["learned"] * (arm["mean"] or 0) for arm in results["arms"]}


def rows(api, table):
    count = select(func.count()).select_from(table)
    return query(api.database_url, lambda transaction: transaction.connection.scalar(count))


@dataclass
class Visitor:
    ids: list
    decision: dict | None = None
    since: int = 0
    orders: list = field(default_factory=list)


class Shop:
    """It keeps its own books, from what it showed and what it sold."""

    STICKY_DAYS = 20

    def __init__(self, rng):
        self.rng, self.visitors = rng, [Visitor([f"anonymous-{n}"]) for n in range(60)]
        self.shown, self.revenue, self.margin = Counter(), Counter(), Counter()
        self.by_decision, self.events = Counter(), Counter()

    def day(self, api, day):
        for visitor in self.visitors:
            if self.rng.random() < 0.4:
                self.visit(api, visitor, day)
            if visitor.orders and self.rng.random() < 0.3:
                self.send(api, visitor, self.rng.choice(visitor.orders)[1], "duplicate")
            if visitor.orders and self.rng.random() < 0.2:
                decision, order = visitor.orders.pop(0)
                self.events["late refund"] += decision is not visitor.decision
                refund = {
                    "feedback_id": f"refund-{order['feedback_id']}",
                    "reward": -order["reward"],
                }
                self.book(api, visitor, decision, refund | {"adjusts": order["feedback_id"]})

    def visit(self, api, visitor, day):
        names = {"subject": visitor.ids[-1]}
        if len(visitor.ids) == 1 and visitor.decision and self.rng.random() < 0.5:
            visitor.ids.append(visitor.ids[0].replace("anonymous", "account"))
            names = {"subject": visitor.ids[1], "previous_subject": visitor.ids[0]}
            self.events["login"] += 1
        decision = api.act("shop", **names)
        if visitor.decision and day - visitor.since < self.STICKY_DAYS:
            assert decision == visitor.decision
        else:
            assert not visitor.decision or decision["holdout"] == visitor.decision["holdout"]
            visitor.decision, visitor.since = decision, day
            self.shown[decision["arm"]] += 1
        if self.rng.random() < 0.5:
            order = {"feedback_id": f"order-{self.rng.random()}", "reward": self.rng.randint(5, 99)}
            self.book(api, visitor, visitor.decision, order)
            visitor.orders.append((visitor.decision, order))

    def book(self, api, visitor, decision, report):
        report["metrics"] = {"margin": report["reward"] / 4}
        self.send(api, visitor, report, "accepted")
        self.revenue[decision["arm"]] += report["reward"]
        self.margin[decision["arm"]] += report["reward"] / 4
        self.by_decision[decision["decision_id"]] += report["reward"]

    def send(self, api, visitor, report, status):
        answer = report_on(api, "shop", self.rng.choice(visitor.ids), **report)
        assert answer.json() == {"status": status}
        self.events[status] += 1


@pytest.mark.thorough
def test_every_total_equals_the_shops_own_books(database_url, tmp_path):
    clock, shop = Clock(tmp_path), Shop(random.Random(0))
    for days in (range(0, 24, 6), range(24, 48, 6)):
        with serving(database_url, clock=clock) as api:
            api.create(
                "shop",
                arms=["a", "b", "c"],
                learner={"kind": "auto"},
                feedback=SUMMED,
                sticky_seconds=shop.STICKY_DAYS * DAY,
                holdout={"arm": "a", "share": 0.2},
                metrics={"margin": {"default": 0}},
            )
            for day in days:
                shop.day(api, day)
                clock.move(6 * DAY)
            report, log = api.settle("shop"), api.log("shop")

    assert min(shop.events[kind] for kind in ("login", "late refund", "duplicate")) > 0
    assert report["decisions"] == report["learned"] == shop.shown.total() == len(log)
    assert {arm["name"]: arm["decisions"] for arm in report["arms"]} == shop.shown
    assert totals(report) == pytest.approx(shop.revenue)
    assert totals(report["metrics"]["margin"]) == pytest.approx(shop.margin)
    assert Counter({row["decision_id"]: row["reward"] for row in log}) == shop.by_decision
    assert_learner_matches_log(database_url, "shop")


def test_a_feedback_id_counts_once_whichever_decision_is_open(timed):
    name, order = timed.create(feedback=SUMMED), {"reward": 30, "feedback_id": "order"}
    timed.act(name, subject="ann")
    assert report_on(timed, name, "ann", **order).json() == {"status": "accepted"}
    timed.clock.move(2 * HOUR)
    second = timed.act(name, subject="ann")
    assert report_on(timed, name, "ann", **order).json() == {"status": "duplicate"}
    assert timed.feedback(second, **order) == "duplicate"
    other_value = report_on(timed, name, "ann", reward=31, feedback_id="order")
    assert_refused(other_value, 409, "feedback_conflict")
    assert timed.feedback(timed.act(name, subject="bob"), **order) == "accepted"


def test_a_late_report_counts_in_the_results_but_does_not_teach(timed):
    name = timed.create(feedback=SUMMED, sticky_seconds=DAY, learner={"kind": "thompson"})
    decision = timed.act(name, subject="ann")
    timed.clock.move(2 * HOUR)
    timed.settle(name)
    before = timed.act(name, distribution=True)["distribution"]
    assert timed.feedback(decision, reward=500) == "accepted"
    assert timed.arms(name)[decision["arm"]]["mean"] == 500
    assert timed.act(name, distribution=True)["distribution"] == before
    timed.clock.move(DAY)
    assert_refused(timed.try_feedback(decision, reward=1), 410, "window_closed")


def test_refusals_name_their_cause(timed):
    name = timed.create(feedback=SUMMED)
    stranger = report_on(timed, name, "nobody", reward=1)
    assert_refused(stranger, 404, "decision_not_found", "they have no decision")
    unknown = timed.try_feedback(timed.act(name, subject="ann"), reward=-1, adjusts="order")
    assert_refused(unknown, 422, "invalid_request", "adjusts: no report")
    alone = timed.post("/act", json={"experiment": name, "previous_subject": "ann"})
    assert_refused(alone, 422, "invalid_request", "subject: required")


def test_an_account_with_a_past_keeps_its_own_arm_on_a_second_device(timed):
    name = timed.create(feedback=SUMMED)
    account, device = timed.act(name, subject="account"), timed.act(name, subject="device")
    assert timed.act(name, subject="account", previous_subject="device") == account
    assert timed.act(name, subject="device") == device


def test_a_client_key_cannot_reach_another_visitor(timed):
    name = timed.create(feedback=SUMMED | {"bounds": [-100, 100]}, sticky_seconds=DAY)
    victim, own = secrets.token_hex(16), secrets.token_hex(16)
    theirs = timed.act(name, subject=victim)
    timed.feedback(theirs, reward=50, feedback_id="order")
    with Api(timed.url, timed.ok("POST", "/keys", {"role": "client"})["key"]) as page:
        guess = page.post(
            "/act", json={"experiment": name, "subject": own, "previous_subject": "u1"}
        )
        assert_refused(guess, 403, "forbidden", "previous_subject")
        for names in ({"subject": own, "previous_subject": victim}, {"subject": victim}):
            mine = page.act(name, **names)
            assert mine["decision_id"] != theirs["decision_id"]
            refund = page.try_feedback(mine, reward=-50, adjusts="order")
            assert_refused(refund, 422, "invalid_request", "adjusts")


def test_a_reader_key_is_not_shown_an_id_that_still_takes_reports(timed):
    name = timed.create(feedback=SUMMED, sticky_seconds=DAY)
    timed.act(name, subject="ann")
    timed.clock.move(2 * HOUR)
    timed.settle(name)
    with Api(timed.url, timed.ok("POST", "/keys", {"role": "reader"})["key"]) as reader:
        assert [row["decision_id"] for row in reader.log(name)] == [None]


@pytest.mark.parametrize("how", ["erasure", "retention"])
def test_aliases_and_feedback_ids_go_with_their_subject(timed, how):
    stored = tables.aliases, tables.feedback_ids
    before = [rows(timed, table) for table in stored]
    name = timed.create(feedback=SUMMED, sticky_seconds=DAY)
    decision = timed.act(name, subject="device")
    timed.act(name, subject="account", previous_subject="device")
    timed.feedback(decision, reward=5, feedback_id="order")
    assert [rows(timed, table) - 1 for table in stored] == before
    if how == "erasure":
        erased = timed.ok("POST", f"/experiments/{name}/erase", {"subject": "account"})
        assert erased == {"decisions": 1}
    else:
        timed.change(name, retention_seconds=HOUR)
        timed.clock.move(2 * DAY)
        trust_the_clock(timed.database_url)
        eventually(lambda: not timed.log(name))
    assert [rows(timed, table) for table in stored] == before
    assert_refused(report_on(timed, name, "account", reward=1), 404, "decision_not_found")


def test_an_answer_says_whether_it_is_repeated_only_when_asked(sqlite_api):
    request = {"experiment": sqlite_api.create(), "subject": "ada", "repeated": True}
    answers = sqlite_api.batch("/act", [request, request, request | {"repeated": False}])
    assert [answer.get("repeated") for answer in answers] == [False, True, None]
