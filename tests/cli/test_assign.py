import csv
import gzip
import json
import signal
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from longarm.cli.tables import writers
from longarm_table_reader import File

PEOPLE = "Customer ID;zip;spent\n007;01067;1,50\n7;10115;-2\n0123456789012345678;;\n"
IDS = ["007", "7", "0123456789012345678"]
ARMS = [
    {"name": "a", "payload": {"headline": "Hi", "zip": 1}},
    {"name": "b", "payload": {"headline": "Ho", "zip": 2.5, "tags": ["x"]}},
]
ADDED = ["arm", "decision_id", "probability", "holdout"]


def assigning(name, content, options="", output="out.csv"):
    Path("people.csv").write_text(content, "utf-8")
    return (
        f"assign people.csv --experiment {name} --subject customer_id --output {output} {options}"
    )


def written(path="out.csv"):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def many(count):
    return "customer_id,n\n" + "".join(f"u{n},{n}\n" for n in range(count))


def test_the_output_is_the_same_table_with_the_logged_decisions(longarm, sqlite_api):
    name = sqlite_api.create(arms=ARMS)
    said = longarm(assigning(name, PEOPLE, "--context spent"))
    assert said == "Wrote 3 rows to out.csv: 3 new, 0 repeated.\n"

    rows, log = written(), sqlite_api.log(name)
    assert list(rows[0]) == [
        "Customer ID",
        "zip",
        "spent",
        *ADDED,
        "headline",
        "tags",
        "payload_zip",
    ]
    assert [list(row.values())[:3] for row in rows] == [
        x.split(";") for x in PEOPLE.split("\n")[1:-1]
    ]
    assert [(one["subject"], one["context"] or None) for one in log] == [
        *zip(IDS, [{"spent": 1.5}, {"spent": -2}, None], strict=True)
    ]
    for row, logged in zip(rows, log, strict=True):
        assert [row[key] for key in ADDED] == [logged["arm"], logged["decision_id"], "0.5", "false"]
        assert row["headline"] == {"a": "Hi", "b": "Ho"}[row["arm"]]


@pytest.mark.parametrize("ending", ["csv.gz", "tsv", "jsonl", "parquet", "xlsx"])
def test_every_output_keeps_the_ids_and_can_be_assigned_and_reported(longarm, sqlite_api, ending):
    name, output = sqlite_api.create(arms=ARMS), f"out.{ending}"
    longarm(assigning(name, PEOPLE, output=output))
    rows = [row.cells for row in File(Path(output)).rows(["customer_id", "arm"])]
    assert rows == [{"customer_id": o["subject"], "arm": o["arm"]} for o in sqlite_api.log(name)]
    assert [row["customer_id"] for row in rows] == IDS
    reporting = f"feedback {output} --experiment {name} --decision decision_id --reward probability"
    assert longarm.json(reporting)["accepted"] == 3


def test_parquet_keeps_its_types_and_json_lines_get_theirs(longarm, sqlite_api):
    name, when = sqlite_api.create(arms=ARMS), datetime(2026, 1, 2, tzinfo=UTC)
    table = pa.table({"id": [2**63 - 1], "paid": [Decimal("1.50")], "seen": [when], "l": [[1]]})
    parquet.write_table(table, "in.parquet")
    Path("in.jsonl").write_text(
        '{"id": 1, "x": 1, "y": 1}\n{"id": 2, "x": 1.5, "y": [2], "z": true}'
    )
    for ending in ("parquet", "jsonl"):
        longarm(f"assign in.{ending} --experiment {name} --subject id --output {ending}.parquet")

    assert parquet.read_table("parquet.parquet").select(table.column_names) == table
    assert sqlite_api.log(name)[0]["subject"] == str(2**63 - 1)
    with duckdb.connect() as database:
        found = database.sql("SELECT id, x, y, z, holdout FROM 'jsonl.parquet'").fetchall()
    assert repr(found) == "[(1, 1.0, '1', None, False), (2, 1.5, '[2]', True, False)]"


def test_running_it_again_or_on_an_overlapping_file_repeats_the_decisions(
    longarm, sqlite_api, name
):
    assert longarm.json(assigning(name, many(2500))) == {"rows": 2500, "new": 2500, "repeated": 0}
    first = written()
    counts = longarm.json(assigning(name, many(3500) + "u3499,again\n"))
    assert counts == {"rows": 3501, "new": 1000, "repeated": 2501}
    second = written()
    assert (second[:2500], second[-1]["decision_id"]) == (first, second[-2]["decision_id"])
    logged = {one["subject"]: one["decision_id"] for one in sqlite_api.log(name)}
    assert {row["customer_id"]: row["decision_id"] for row in second} == logged


def test_after_the_window_only_the_same_campaign_repeats(longarm, own_api):
    name = own_api.create(feedback={"window_seconds": 100})
    longarm(assigning(name, many(5), "--campaign monday --context n"))
    monday = written()
    own_api.clock.move(101)
    own_api.settle(name)
    assert longarm.json(assigning(name, many(5), "--campaign monday --context n"))["new"] == 0
    assert written() == monday
    assert longarm.json(assigning(name, many(5), "--campaign tuesday --context n"))["new"] == 5


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (",1", "column 'customer_id': it is empty"),
        ("1.23457E+15,1", "column 'customer_id': '1.23457E+15' is not an id, or has been rounded"),
        pytest.param("x" * 300 + ",1", "an id may have at most 256", id="long"),
        ("u,1e99", "column 'n': numbers must be finite and at most"),
        ("u,a\0b", "column 'n': text may not hold a NUL"),
        ("u,1,2", "it has more cells"),
        ("(1200 rows)", "it has one cell, like a footer"),
        ("Total,9", "looks like a row of totals"),
    ],
)
def test_a_bad_row_is_named_before_anything_is_sent(longarm, sqlite_api, name, row, cause):
    refusal = longarm.refusal(assigning(name, many(1200) + row, "--context n"))
    assert ("people.csv, row 1202" in refusal, cause in refusal) == (True, True)
    assert sqlite_api.report(name)["decisions"] == 0
    assert [path.name for path in Path().iterdir()] == ["people.csv"]


@pytest.mark.parametrize(
    ("content", "output", "cause"),
    [
        ("customer_id,Arm\n1,x", "out.csv", "it has a column 'Arm' already"),
        ("customer_id,x,x\n1,2,3", "out.csv", "columns 2 and 3 are each named"),
        ("customer\n1", "out.csv", "no column 'customer_id'"),
        (PEOPLE, "out.pdf", "its name must end in"),
        (PEOPLE, "people.csv", "may not be the file that is read"),
        (PEOPLE, "nowhere/out.csv", "cannot write"),
    ],
)
def test_what_could_not_be_written_is_not_sent(longarm, sqlite_api, name, content, output, cause):
    assert cause in longarm.refusal(assigning(name, content, output=output))
    assert sqlite_api.report(name)["decisions"] == 0


def test_an_interruption_leaves_the_old_output_and_no_other_file(longarm, name, monkeypatch):
    longarm(assigning(name, many(3)))
    before, calls = written(), iter(range(10))

    def interrupted(values):
        if next(calls, None) is None:
            signal.raise_signal(signal.SIGTERM)
        return values

    monkeypatch.setattr(writers, "_csv_cells", interrupted)
    assert longarm.run(assigning(name, many(5)))[0] == 130
    assert (written(), {path.name for path in Path().iterdir()}) == (
        before,
        {"people.csv", "out.csv"},
    )


def test_text_stays_text_in_a_spreadsheet(longarm, sqlite_api):
    name = sqlite_api.create(arms=[{"name": "-10%", "payload": {"=key": "@SUM(A1)"}}])
    content = 'customer_id,note\n=1+1,-5\n@ada,"a;=1"\n'
    longarm(assigning(name, content))
    first, second = written()
    assert [first[key] for key in ("customer_id", "note", "arm", "'=key")] == [
        *("'=1+1", "-5", "'-10%", "'@SUM(A1)")
    ]
    assert ('"a;=1"' in Path("out.csv").read_text(), second["customer_id"]) == (True, "'@ada")
    reporting = f"feedback out.csv --experiment {name} --subject customer_id --reward probability"
    assert longarm.json(reporting)["accepted"] == 2

    longarm(assigning(name, content, output="out.xlsx"))
    cell = openpyxl.load_workbook("out.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_a_table_without_rows_gives_one_without_rows(longarm, name):
    assert longarm.json(assigning(name, "customer_id\n", output="out.csv.gz"))["rows"] == 0
    header = gzip.decompress(Path("out.csv.gz").read_bytes()).decode()
    assert json.loads(f"[{header}]") == ["customer_id", *ADDED]


def test_a_server_key_is_enough_for_both_commands(longarm, admin_api, monkeypatch):
    name = admin_api.create(arms=ARMS[:1])
    monkeypatch.setenv("LONGARM_URL", admin_api.url)
    monkeypatch.setenv("LONGARM_KEY", admin_api.ok("POST", "/keys", {"role": "server"})["key"])
    longarm(assigning(name, PEOPLE))
    assert [row["headline"] for row in written()] == ["Hi"] * 3
    reporting = f"feedback out.csv --experiment {name} --subject customer_id"
    assert "so send `reward`" in longarm.refusal(f"{reporting} --loss probability")
    assert longarm.json(f"{reporting} --reward probability")["accepted"] == 3


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_payload_that_shows_late_still_gets_its_columns(longarm, sqlite_api, ending):
    name = sqlite_api.create(arms=[{"name": "a", "payload": {"price": 1}}])
    own = [{"name": "a", "payload": {"price": 1.5, "rare": "yes"}}]
    sqlite_api.act(name, subject="u4400", arms=own)
    assert longarm.json(assigning(name, many(5500), output=f"out.{ending}"))["new"] == 5499
    rows = File(Path(f"out.{ending}")).rows(["n", "price", "rare"])
    found = [(row.number("n"), row.number("price"), row.value("rare")) for row in rows]
    assert found == [(n, 1.5, "yes") if n == 4400 else (n, 1, None) for n in range(5500)]


def test_a_file_that_changes_meanwhile_gives_no_output(longarm, name, monkeypatch):
    def replacing_the_file(values):
        Path("people.csv").write_text(many(9))
        return values

    monkeypatch.setattr(writers, "_csv_cells", replacing_the_file)
    assert "it changed while" in longarm.refusal(assigning(name, many(5)))
    assert not Path("out.csv").exists()
