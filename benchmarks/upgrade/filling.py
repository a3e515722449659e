"""The traffic that fills a database: experiments whose decisions are stored in different ways."""

import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import httpx

from tests.support.clock import Clock

Json = dict[str, Any]

_BATCH = 200  # well within the server's deadline, also on a busy machine
_WINDOW_SECONDS = 86_400
_OPEN_SHARE = 0.01


@dataclass(frozen=True)
class FillCase:
    name: str
    share: float
    settings: Json
    request: Callable[[random.Random], Json]


def _arms(count: int) -> list[Json]:
    return [
        {"name": f"arm-{at}", "features": {f"f{n}": at * n % 7 / 4 for n in range(1, 6)}}
        for at in range(count)
    ]


def _visitor(draw: random.Random) -> Json:
    context = {"country": draw.choice(["BR", "DE", "IN", "US"]), "visits": draw.randrange(50)}
    return {"context": context, "request_id": draw.randbytes(16).hex()}


def _member(draw: random.Random) -> Json:
    return _visitor(draw) | {"subject": draw.randbytes(12).hex()}


def _own_arms(draw: random.Random) -> Json:
    names = draw.sample("stuvwxyz", 3)
    return {"arms": [{"name": name, "features": {"load": draw.randrange(99)}} for name in names]}


_NAMES = [f"arm-{at}" for at in range(10)]
_THOMPSON = {"learner": {"kind": "thompson"}}
_SUMMED = {"feedback": {"combine": "sum", "default": 0}}

CASES = [
    FillCase("shop", 0.2, {"arms": _arms(5), "holdout": {"arm": "arm-0", "share": 0.1}}, _visitor),
    FillCase("banner", 0.39, {"arms": _NAMES}, lambda _: {}),
    FillCase("orders", 0.2, {"arms": _NAMES[:3], **_THOMPSON, **_SUMMED}, lambda _: {}),
    FillCase("routes", 0.2, {"arms": [], **_THOMPSON}, _own_arms),
    FillCase("catalogue", 0.005, {"arms": _arms(200), **_THOMPSON}, lambda _: {}),
    # This case is small because, on SQLite, the release scans the whole log for each new subject.
    FillCase("members", 0.005, {"arms": _NAMES[:3], **_SUMMED}, _member),
]


def fill(admin: httpx.Client, clock: Clock, decisions: int) -> list[Json]:
    """Fill the database, and return the requests of the decisions that are left open."""
    draw = random.Random(0)
    sizes = {case.name: round(decisions * case.share) for case in CASES}
    sizes[CASES[0].name] += decisions - sum(sizes.values())
    left_open = {name: max(2, round(size * _OPEN_SHARE)) for name, size in sizes.items()}
    for case in CASES:
        feedback = case.settings.get("feedback", {}) | {"window_seconds": _WINDOW_SECONDS}
        settings = case.settings | {"feedback": feedback}
        admin.put(f"/experiments/{case.name}", json=settings).raise_for_status()
        closed = sizes[case.name] - left_open[case.name]
        for start in range(0, closed, _BATCH):
            _play(admin, case, min(_BATCH, closed - start), draw)

    clock.move(2 * _WINDOW_SECONDS)
    for case in CASES:
        while admin.get(f"/experiments/{case.name}/report").json()["pending"]:
            time.sleep(0.2)

    requests = [
        case.request(draw)
        | {"experiment": case.name, "request_id": f"open-{at}", "deferred": at % 10 == 1}
        for case in CASES
        for at in range(left_open[case.name])
    ]
    post_all(admin, "/act", requests)
    return requests


def make_keys(admin: httpx.Client) -> list[str]:
    """Make keys of several roles, some limited to one experiment. The last key is revoked."""
    requests: list[Json] = [{"role": role} for role in ("admin", "reader", "server")]
    requests += [{"role": role, "experiments": ["shop"]} for role in ("client", "reader", "server")]
    keys = [admin.post("/keys", json=request).raise_for_status().json() for request in requests]
    admin.delete(f"/keys/{keys[-1]['id']}").raise_for_status()
    return [key["key"] for key in keys]


def post_all(admin: httpx.Client, path: str, items: Sequence[Json]) -> list[Json]:
    results: list[Json] = []
    for start in range(0, len(items), _BATCH):
        response = admin.post(f"{path}/batch", json={"requests": items[start : start + _BATCH]})
        results += response.raise_for_status().json()["results"]
    if refusal := next((result for result in results if "code" in result), None):
        raise SystemExit(f"{path} refused an item: {refusal}")
    return results


def _play(admin: httpx.Client, case: FillCase, count: int, draw: random.Random) -> None:
    """Play some decisions. A tenth get no feedback, and so expire or take the default."""
    requests = [{"experiment": case.name} | case.request(draw) for _ in range(count)]
    reports = [
        {"decision_id": made["decision_id"], "feedback_id": draw.randbytes(8).hex()}
        | {"reward": round(draw.lognormvariate(ord(made["arm"][-1]) % 5 / 20, 1), 2)}
        for made in post_all(admin, "/act", requests)
        if draw.random() < 0.9
    ]
    post_all(admin, "/feedback", reports)
