"""Export and import are inverses, for experiments that are made up from a seed."""

import json
from datetime import UTC, datetime
from random import Random

import duckdb
import pandas as pd
import pytest

pytestmark = pytest.mark.thorough

NAMES = ["-10%", "'=x", " padded ", "007", "sum", "e\u0301", 'a,"b"\n;c', "日本", "TRUE"]
LEARNERS = [{"kind": "auto"}, {"kind": "thompson"}, {"kind": "auto"}, {"kind": "ftpl", "scale": 3}]


def made_up(seed):
    draw = Random(seed)
    arms = [{"name": name} for name in draw.sample(NAMES, 4)]
    for arm in arms if draw.random() < 0.5 else ():
        arm["features"] = {"price": draw.random()}
    settings = {"arms": arms, "learner": LEARNERS[seed % 4], "seed": seed}
    settings |= {"objective": draw.choice(["reward", "loss"]), "metrics": {"cost": {}}}
    request = [{}, {"count": 3}, {"count": 2, "backups": 1}][seed % 3]
    if seed % 2:
        settings["holdout"] = {"arm": arms[0]["name"], "share": 0.1}
    if seed % 5 == 4:
        settings["arms"], request = [], request | {"arms": arms}
    return settings, request


def play(api, name, objective, request, draw):
    """Reports come late and out of order, or never."""
    for _ in range(4):
        contexts = [
            {"n": draw.randint(1, 3), "who": {"tag": draw.choice(NAMES)}} for _ in range(30)
        ]
        answers = api.batch(
            "/act", [{"experiment": name, "context": c, **request} for c in contexts]
        )
        made = [d for one in answers for d in (one["ranking"] or [one]) + (one["backups"] or [])]
        reports = [
            {"decision_id": one["decision_id"], "metrics": {"cost": draw.random()}}
            | ({objective: draw.choice([0, len(one["arm"]) * draw.random()])} if at % 9 else {})
            for at, one in enumerate(draw.sample(made, len(made) - 3))
        ]
        api.batch("/feedback", reports)


def totals(report, with_metrics=True):
    found = {("arm", a["name"]): (a["learned"], a["mean"]) for a in report["arms"]}
    found |= {("at", p["position"]): (p["learned"], p["mean"]) for p in report["positions"]}
    for arm in report["metrics"]["cost"]["arms"] if with_metrics else ():
        found["cost", arm["name"]] = arm["learned"], arm["mean"]
    return {key: (count, round(mean or 0, 9)) for key, (count, mean) in found.items()}


def choices(api, name, request):
    asked = {"arms": request.get("arms"), "distribution": True}
    contexts = [{"n": n, "who": {"tag": NAMES[n]}} for n in (1, 2, 3)]
    answers = api.batch("/act", [{"experiment": name, "context": c, **asked} for c in contexts])
    return [one["distribution"] for one in answers if not one["holdout"]]


@pytest.mark.parametrize("seed", range(6))
def test_an_import_of_an_export_has_the_same_totals_and_makes_the_same_choices(
    longarm, sqlite_api, seed
):
    api, (settings, request), draw = sqlite_api, made_up(seed), Random(seed)
    name = api.create(**settings)
    play(api, name, settings["objective"], request, draw)
    span = {"start": "2000-01-01T00:00:00Z", "end": api.log(name)[40]["made_at"]}
    api.finish(name, api.ok("POST", f"/experiments/{name}/void", span))
    report, copies = api.report(name), {}

    for ending in ("jsonl", "csv.gz", "parquet", *(() if "holdout" in settings else ["dsjson"])):
        copies[ending] = copy = api.create(**settings)
        longarm(f"export {name} --output log.{ending}")
        assert "voided" in longarm(f"import log.{ending} --experiment {copy}") or ending == "dsjson"
        whole = ending != "dsjson"  # which has no line for metrics without an outcome
        assert totals(api.report(copy), whole) == totals(report, whole)

    copies["twice"] = api.create(**settings)
    longarm(f"export {copies['parquet']} --output again.jsonl")
    longarm(f"import again.jsonl --experiment {copies['twice']}")
    if settings["learner"]["kind"] == "auto":  # The others draw anew, or count what is pending.
        expected = choices(api, name, request)
        for ending in ("jsonl", "csv.gz", "parquet", "twice"):
            assert choices(api, copies[ending], request) == expected


def test_pandas_and_duckdb_read_the_parquet_export_with_its_types(longarm, sqlite_api):
    name = sqlite_api.create(arms=["1", {"name": "2", "features": [1]}], metrics={"cost": {}})
    sqlite_api.play(name, 50, lambda arm: {"reward": 2, "metrics": {"cost": 1}}, context={"n": 3})
    sqlite_api.act(name)
    longarm(f"export {name} --output log.parquet")

    frame = pd.read_parquet("log.parquet")
    kinds = {column: str(frame[column].dtype) for column in ("made_at", "reward", "voided")}
    assert kinds == {"made_at": "datetime64[us, UTC]", "reward": "float64", "voided": "bool"}
    assert (set(frame["arm"]), frame["reward"].count()) == ({"1", "2"}, 50)
    assert json.loads(frame["context"][0]) == {"n": 3}
    with duckdb.connect() as database:
        table = database.sql("SELECT * FROM 'log.parquet'")
        types = dict(zip(table.columns, map(str, table.types), strict=True))
    assert [types[one] for one in ("made_at", "context", "arms", "probabilities", "metrics")] == [
        *("TIMESTAMP WITH TIME ZONE", "JSON", "VARCHAR[]", "DOUBLE[]", "MAP(VARCHAR, DOUBLE)")
    ]


def test_since_and_until_part_the_log(longarm, sqlite_api, name):
    sqlite_api.act_many(name, 3)
    time = datetime.now(UTC).isoformat()
    sqlite_api.act_many(name, 2)
    parts = [longarm(f"export {name} --{side} {time}").count("\n") for side in ("until", "since")]
    assert parts == [3, 2]
    assert "since: " in longarm.refusal(f"export {name} --since yesterday")
