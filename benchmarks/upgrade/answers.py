"""Records what the release answered about its database, and compares today's answers with that."""

import gzip
import json
from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

import httpx
import msgspec

from benchmarks.upgrade.filling import CASES, Json, post_all
from benchmarks.upgrade.servers import bearer
from tests.compatibility.differences import ROUNDING, differences

_ANSWERS = "answers.json"
_INFERENCE = ("estimate", "gap", "leader", "lift", "verdict", "warnings")
"""What a report concludes from its counts. These are not compared, since methods may improve."""


def is_recorded(folder: Path) -> bool:
    return (folder / _ANSWERS).exists()


def record(admin: httpx.Client, folder: Path, keys: list[str], open_requests: list[Json]) -> Json:
    """Write the exports to `folder`, and return the release's other answers."""
    for case in CASES:
        with gzip.open(folder / f"{case.name}.jsonl.gz", "wt", 1, "utf-8") as file:
            file.writelines(f"{line}\n" for line in _export(admin, case.name))
    return {"keys": keys, "open": open_requests, "said": _ask(admin, keys, open_requests)}


def save(folder: Path, answers: Json) -> None:
    (folder / _ANSWERS).write_text(json.dumps(answers))


def load(folder: Path) -> Json:
    answers: Json = json.loads((folder / _ANSWERS).read_text())
    return answers


def changes(admin: httpx.Client, folder: Path, then: Json) -> Iterator[str]:
    """Yield the differences, except for added fields. This closes the open decisions, so run it
    once.
    """
    for case in CASES:
        yield from _export_changes(admin, case.name, folder)
    now = _ask(admin, then["keys"], then["open"])
    yield from differences(then["said"], now, ignored=_INFERENCE, tolerance=ROUNDING)
    yield from _closing_changes(admin, then)


def _ask(admin: httpx.Client, keys: list[str], open_requests: list[Json]) -> Json:
    parts = ("", "/report", "/history", "/changes")
    paths = ["/keys", *(f"/experiments/{case.name}{part}" for case in CASES for part in parts)]
    return {path: admin.get(path).raise_for_status().json() for path in paths} | {
        "access": [{p: admin.get(p, headers=bearer(k)).status_code for p in paths} for k in keys],
        # These request ids have been seen before, so they make no new decisions.
        "open": post_all(admin, "/act", open_requests),
    }


def _export(admin: httpx.Client, name: str) -> Iterator[str]:
    with admin.stream("GET", f"/experiments/{name}/decisions") as response:
        yield from response.raise_for_status().iter_lines()


def _export_changes(admin: httpx.Client, name: str, folder: Path) -> Iterator[str]:
    with gzip.open(folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
        for number, lines in enumerate(zip_longest(file, _export(admin, name)), 1):
            then, now = (line and msgspec.json.decode(line) for line in lines)
            # The plain comparison is many times faster, and settles nearly every line.
            if not (then and now and then.items() <= now.items()):
                yield from differences(then, now, f"{name}'s export, line {number}")


def _closing_changes(admin: httpx.Client, then: Json) -> Iterator[str]:
    """Send feedback for each open decision, and check that its experiment counts it."""
    ids = [made["decision_id"] for made in then["said"]["open"]]
    for request, decision_id in zip(then["open"], ids, strict=True):
        if request["deferred"]:
            admin.post("/activate", json={"decision_id": decision_id}).raise_for_status()
    receipts = post_all(admin, "/feedback", [{"decision_id": id_, "reward": 1} for id_ in ids])
    if others := sum(receipt["status"] != "accepted" for receipt in receipts):
        yield f"{others} open decisions did not accept a report"
    opened = Counter(request["experiment"] for request in then["open"])
    for case in CASES:
        path = f"/experiments/{case.name}/report"
        # A sum stays open until its window ends.
        pending = opened[case.name] if "feedback" in case.settings else 0
        learned = then["said"][path]["learned"] + opened[case.name] - pending
        expected = {"learned": learned, "pending": pending, "deferred": 0}
        yield from differences(expected, admin.get(path).json(), f"after the reports, {path}")
