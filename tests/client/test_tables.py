import asyncio
import json
from datetime import UTC, datetime

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from longarm_client import AsyncClient, Client, InvalidRequestError, NotFoundError, PrivacyError
from longarm_client._tables.frames import FrameTable
from longarm_client._tables.times import TimeReader
from tests.client.wire import problem

ARMS = [{"name": "a", "payload": {"price": 5}}, {"name": "b", "payload": {"price": 7.5}}]

kinds = pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])


def as_dict(frame):
    return pa.table(frame).to_pydict()


@pytest.fixture
def client(server_url):
    with Client(server_url, key="") as client:
        yield client


@kinds
def test_a_frame_is_assigned_and_reported_once(connect, sqlite_api, make):
    client, name = connect(sqlite_api.url, key=""), sqlite_api.create(arms=ARMS)
    people = {"id": ["007", "7", "x"], "age": [31, None, 40], "plan": ["pro", None, "free"]}
    frame = make(people)
    assigned = client.assign(name, frame, subject="id", context=["age", "plan"])

    found, log = as_dict(assigned), sqlite_api.log(name)
    assert (type(assigned), list(as_dict(frame))) == (type(frame), list(people))
    assert list(found) == [*people, "arm", "decision_id", "probability", "holdout", "price"]
    assert found["decision_id"] == [one["decision_id"] for one in log]
    assert found["price"] == [{"a": 5, "b": 7.5}[one["arm"]] for one in log]
    assert [one["context"] or None for one in log][:2] == [{"age": 31, "plan": "pro"}, None]
    assert as_dict(client.assign(name, frame, subject="id")) == found

    orders = make({"id": ["007", "nobody", None], "paid": [12.5, 1, 2]})
    for status in ("accepted", "repeated"):
        counts = client.feedback_table(name, orders, subject="id", reward="paid", skip_empty=True)
        assert {k: n for k, n in counts.items() if n} == {
            status: 1,
            "never_exposed": 1,
            "skipped": 1,
        }
    assert [one["reward"] for one in sqlite_api.log(name)] == [12.5, None, None]


def test_a_pandas_index_is_kept_and_whole_floats_are_ids(client, sqlite_api):
    name = sqlite_api.create()
    frame = pd.DataFrame({"id": [3.0, 1.0, 2.0], 0: "x"}, index=[9, 4, 4])
    assigned = client.assign(name, frame, subject="id")
    logged = {one["subject"]: one["decision_id"] for one in sqlite_api.log(name)}
    assert list(assigned.index) == [9, 4, 4]
    assert list(assigned["decision_id"]) == [logged[one] for one in "312"]


@kinds
def test_a_frame_without_rows(client, sqlite_api, make):
    assigned = client.assign(sqlite_api.create(), make({"id": []}), subject="id")
    assert as_dict(assigned)["arm"] == []


@kinds
@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"id": [1, 2], "paid": [1, float("nan")]}, "row 1, column 'paid': it is empty"),
        ({"id": [1, 2], "paid": [1.0, float("inf")]}, "row 1, column 'paid': inf is not a finite"),
        ({"id": [1.0, 2.0**60], "paid": [1, 1]}, "row 1, column 'id': .* has been rounded"),
        ({"who": [1], "paid": [1]}, "no column 'id'"),
    ],
)
def test_a_bad_row_is_named_before_anything_is_sent(client, sqlite_api, make, columns, cause):
    sqlite_api.act(name := sqlite_api.create(), subject="1")
    columns = columns | {"paid": list(map(float, columns["paid"]))}
    with pytest.raises(InvalidRequestError, match=cause):
        client.feedback_table(name, make(columns), subject="id", reward="paid")
    assert sqlite_api.report(name)["learned"] == 0


def test_what_is_no_frame_or_no_experiment_is_named(client):
    with pytest.raises(InvalidRequestError, match="not a LazyFrame"):
        client.assign("any", pl.LazyFrame({"id": [1]}), subject="id")
    with pytest.raises(NotFoundError):
        client.assign("no-such-experiment", pa.table({"id": [1]}), subject="id")


def test_a_cancelled_assignment_stops_and_can_be_run_again(client, sqlite_api):
    name, frame = sqlite_api.create(), pa.table({"id": range(8000)})

    async def cancelled():
        task, loop = asyncio.current_task(), asyncio.get_running_loop()
        async with AsyncClient(sqlite_api.url, key="") as awaited:
            await awaited.assign(
                name,
                frame,
                subject="id",
                progress=lambda *_: loop.call_soon_threadsafe(task.cancel),
            )

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancelled())
    assert 0 < sqlite_api.report(name)["decisions"] < 8000
    assigned = client.assign(name, frame, subject="id")
    assert len(set(assigned["decision_id"])) == sqlite_api.report(name)["decisions"] == 8000


@pytest.mark.parametrize(
    ("cell", "zone", "form"),
    [
        ("2025-01-31T09:00:00.25Z", None, None),
        ("2025-01-31 10:00:00.25+01", None, None),
        ("2025-01-31 04:00:00.250000000-0500", "Asia/Tokyo", None),
        ("2025-01-31 09:00:00.25 UTC", None, None),
        ("2025-01-31 10:00:00.25", "Europe/Berlin", None),
        ("31.01.2025 09:00:00,25", "utc", "%d.%m.%Y %H:%M:%S,%f"),
        (pd.Timestamp("2025-01-31 10:00:00.25"), "Europe/Berlin", None),
        (1738314000.25, None, None),
        ("1738314000250", None, None),
        (1738314000250000000, None, None),
    ],
)
def test_times_are_read_as_warehouses_write_them(cell, zone, form):
    expected = datetime(2025, 1, 31, 9, 0, 0, 250_000, UTC).timestamp()
    assert TimeReader(zone, form).seconds(FrameTable(pa.table({})), [cell]) == [expected]


@kinds
def test_a_frames_times_go_to_the_server(client, sqlite_api, make):
    name, before = sqlite_api.create(), datetime(2025, 1, 31, tzinfo=UTC)
    client.act_batch({"experiment": name, "subject": n} for n in (1, 2))
    orders = make({"id": [1, 2], "paid": [1, 1], "time": [before, datetime.now(UTC)]})
    counts = client.feedback_table(name, orders, subject="id", reward="paid", at="time")
    assert (counts["never_exposed"], counts["accepted"]) == (1, 1)
    with pytest.raises(NotFoundError, match="before the decision"):
        client.feedback(experiment=name, subject=1, reward=1, at=before)


@pytest.mark.parametrize("code", ["overloaded", "database_unavailable"])
def test_rows_that_a_busy_server_did_not_begin_are_sent_again(wire, code):
    busy = {"error": {"status": 503, "code": code, "detail": "later"}}
    partly = json.dumps({"results": [{"status": "accepted"}, busy]})
    wire.mishaps += [problem(403, "forbidden"), (200, partly, {})]
    with Client(wire.url) as client:
        orders = pa.table({"id": [1, 2], "paid": [1, 1]})
        assert client.feedback_table("shop", orders, subject="id", reward="paid")["accepted"] == 2
    first, second = (json.loads(body)["requests"] for body in wire.bodies("/feedback"))
    assert second == first[1:]


def test_a_private_decisions_true_outcome_is_never_sent(wire):
    wire.mishaps.append(problem(403, "forbidden"))
    orders = pa.table({"id": ["private-abc"], "paid": [1]})
    with Client(wire.url) as client, pytest.raises(PrivacyError):
        client.feedback_table("shop", orders, decision="id", reward="paid")
    assert not wire.bodies("/feedback")
