from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

import pytest

SUMMED = {"combine": "sum", "default": 0}
NOTHING = dict.fromkeys(
    ["accepted", "repeated", "late", "never_exposed", "conflicting", "held", "skipped"], 0
)


@pytest.fixture
def shop(sqlite_api):
    def create(subjects=("007", "7"), **settings):
        name = sqlite_api.create(**{"feedback": SUMMED} | settings)
        sqlite_api.batch("/act", [{"experiment": name, "subject": one} for one in subjects])
        return name

    return create


def reporting(name, content, options=""):
    Path("orders.csv").write_text(content, "utf-8")
    return f"feedback orders.csv --experiment {name} --subject customer --reward paid {options}"


def counted(longarm, command):
    return {kind: count for kind, count in longarm.json(command).items() if count}


def rewards(api, name):
    api.settle(name)
    return {row["subject"]: row["reward"] for row in api.log(name)}


def test_it_counts_what_became_of_each_row(longarm, sqlite_api, shop):
    name = shop(feedback={})
    command = reporting(name, "Customer;Paid\n007;1.234,50 €\n7;2\n07;3\n")
    assert longarm(command) == "orders.csv: 2 accepted, 0 repeated, 0 late, 1 never exposed.\n"
    assert longarm.json(command) == NOTHING | {"repeated": 2, "never_exposed": 1}
    assert rewards(sqlite_api, name) == {"007": 1234.5, "7": 2}


def test_a_row_after_the_window_is_late(longarm, sqlite_api, shop):
    sqlite_api.settle(name := shop(feedback={"window_seconds": 1}))
    assert counted(longarm, reporting(name, "customer,paid\n7,2\n")) == {"late": 1}


def test_two_equal_orders_count_twice_and_only_twice(longarm, shop):
    name, two = shop(), "customer,paid\n7,5\n7,5\n"
    assert counted(longarm, reporting(name, two)) == {"accepted": 2}
    assert counted(longarm, reporting(name, "paid;customer\n5,00;7\n5,0;7\n")) == {"repeated": 2}
    assert counted(longarm, reporting(name, two + "7,5\n")) == {"accepted": 1, "repeated": 2}


def test_without_an_id_or_a_time_the_other_columns_tell_orders_apart(longarm, shop):
    name, header = shop(metrics={"items": {}}), "customer,paid,day,items\n"
    assert counted(longarm, reporting(name, header + "7,5,Mon,1\n")) == {"accepted": 1}
    both = header + "7,5,Tue,1\n7,5,Mon,1\n"
    assert counted(longarm, reporting(name, both)) == {"accepted": 1, "repeated": 1}


@pytest.mark.thorough
@pytest.mark.parametrize("options", ["", "--id order"])
def test_overlapping_files_in_any_order_add_up_to_the_orders(longarm, sqlite_api, shop, options):
    draw, people = Random(0), [f"u{n}" for n in range(300)]
    name = shop(people, sticky_seconds=3600, feedback=SUMMED | {"window_seconds": 1})
    orders = [(n, draw.choice(people), draw.choice([5, 10])) for n in range(3000)]
    accepted = 0
    for part in (orders[:1800], orders[1200:], orders):
        lines = [",".join(map(str, order)) for order in draw.sample(part, len(part))]
        content = "\n".join(["order,customer,paid", *lines])
        accepted += longarm.json(reporting(name, content, options))["accepted"]
    expected = {one: sum(paid for _, who, paid in orders if who == one) for one in people}
    assert (accepted, rewards(sqlite_api, name)) == (3000, expected)


def test_a_metric_that_is_added_later_does_not_repeat_the_reward(longarm, sqlite_api, shop):
    feedback = SUMMED | {"window_seconds": 1}
    name = shop(["7"], metrics={"items": {}}, sticky_seconds=3600, feedback=feedback)
    for options in ("", "--metric items=n"):
        longarm(reporting(name, "customer,paid,n\n7,5,2\n", options))
    assert rewards(sqlite_api, name) == {"7": 5}
    assert sqlite_api.log(name)[0]["metrics"] == {"items": 2}


def test_where_only_the_first_outcome_counts_a_second_is_no_error(longarm, sqlite_api, shop):
    name = shop(["7"], feedback={})
    said = longarm(reporting(name, "customer,paid\n7,5\n7,9\n"))
    assert ("1 accepted" in said, "1 conflicting" in said, "combine=sum" in said) == (True,) * 3
    assert rewards(sqlite_api, name) == {"7": 5}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("7,lots,x", "column 'paid': 'lots' is not a number"),
        ("7,101,x", "column 'paid': 101 is outside the experiment's bounds, 0 to 100"),
        ("7,,x", "column 'paid': it is empty; to leave out such rows, give --skip-empty"),
        (",1,x", "column 'customer': it is empty"),
        ("7,1,", "column 'order': it is empty"),
        ("7,2,o5", "column 'order': row 7 has this id too"),
    ],
)
def test_a_bad_row_is_named_before_anything_is_sent(longarm, sqlite_api, shop, row, cause):
    name = shop(feedback={"bounds": [0, 100]})
    content = "customer,paid,order\n" + "".join(f"7,1,o{n}\n" for n in range(1200)) + row
    assert f"orders.csv, row 1202, {cause}" in longarm.refusal(
        reporting(name, content, "--id order")
    )
    assert sqlite_api.report(name)["learned"] == 0


def test_empty_rows_are_left_out_when_asked(longarm, shop):
    command = reporting(shop(), "customer,paid\n7,1\n,2\n007,\n", "--skip-empty")
    assert counted(longarm, command) == {"accepted": 1, "skipped": 2}


def test_a_row_that_only_the_server_can_refuse_is_named_after_the_rest(longarm, shop):
    name = shop(feedback=SUMMED | {"bounds": [0, 10]})
    refusal = longarm.refusal(reporting(name, "customer,paid\n7,6\n7,7\n007,1\n"))
    assert "row 3: the sum of the reports is outside" in refusal
    assert "2 accepted, 0 repeated, 0 late, 0 never exposed, 1 refused" in refusal


@pytest.mark.parametrize(
    ("settings", "options", "cause"),
    [
        ({"objective": "loss"}, "", "so give --loss"),
        ({}, "--loss paid", "one of --reward and --loss"),
        ({}, "--decision customer", "one of --subject and --decision"),
        ({}, "--metric cost=paid", "has no metric 'cost'"),
        ({}, "--metric cost", "is not NAME=COLUMN"),
        ({}, "--timezone Mars", "no time zone named 'Mars'"),
        ({"privacy": {"epsilon": 1, "low": 0, "high": 1}}, "", "private experiment"),
    ],
)
def test_options_that_do_not_suit(longarm, sqlite_api, settings, options, cause):
    command = reporting(sqlite_api.create(**settings), "customer,paid\n7,1\n", options)
    assert cause in longarm.refusal(command)


@pytest.mark.parametrize(
    ("time", "options", "cause"),
    [
        ("2026-01-31 09:00:00", "", "it has no time zone; give --timezone"),
        ("2026-01-31", "", "without a time of day"),
        ("2026-01-31", "--timezone UTC", "without a time of day"),
        ("01/02/2026 09:00", "--timezone UTC", "for another form, give --time-format"),
        ("2999-01-31T09:00:00Z", "", "is in the future"),
        ("", "", "it is empty"),
    ],
)
def test_a_time_that_is_open_to_doubt_is_refused(longarm, name, time, options, cause):
    command = reporting(name, f"customer,paid,time\n7,1,{time}\n", f"--at time {options}")
    assert cause in longarm.refusal(command)


def now(seconds=0):
    return (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()


def test_an_order_goes_to_the_decision_of_its_time(longarm, own_api):
    name = own_api.create(feedback={"window_seconds": 100, "lag_seconds": 3600})
    own_api.clock.move(-600)
    for _ in range(2):
        own_api.act(name, subject="7")
        own_api.clock.move(300)
    times = [datetime.fromisoformat(row["made_at"]) for row in own_api.log(name)]
    during = [(time + timedelta(milliseconds=1)).isoformat() for time in times]

    orders = [(20, during[1]), (1, now(-900)), (10, during[0]), (2, now())]
    content = "customer,paid,time\n" + "".join(f"7,{paid},{time}\n" for paid, time in orders)
    command = reporting(name, content, "--at time")
    assert counted(longarm, command) == {"accepted": 2, "late": 1, "never_exposed": 1}
    assert counted(longarm, command) == {"repeated": 2, "late": 1, "never_exposed": 1}
    assert [row["reward"] for row in own_api.log(name)] == [10, 20]


def test_where_only_the_first_outcome_counts_that_is_the_earliest(longarm, sqlite_api, shop):
    name = shop(["7"], feedback={})
    earlier, later = now(), now(1)
    longarm(reporting(name, f"customer,paid,time\n7,9,{later}\n7,5,{earlier}\n", "--at time"))
    assert rewards(sqlite_api, name) == {"7": 5}


def test_with_a_time_the_other_columns_may_change(longarm, shop):
    name, time = shop(), now()
    for exported, status in ("Mon", "accepted"), ("Tue", "repeated"):
        content = "customer,paid,time,exported\n" + f"7,5,{time},{exported}\n" * 2
        assert counted(longarm, reporting(name, content, "--at time")) == {status: 2}
