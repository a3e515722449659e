"""The load: experiments with the default learner, and requests for them."""

import json
import random
import time
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any, Literal

import httpx

from benchmarks.load.wrk import Request
from longarm_client._local.deciding import Decider
from longarm_client._local.outbox import Outbox
from longarm_client._local.policy import Policy

_BATCH = 1_000


@dataclass(frozen=True)
class LoadCase:
    title: str
    routes: Literal["act", "feedback", "both", "upload"]
    connections: int = 64
    batch: int = 1
    experiments: int = 1
    request_ids: bool = False
    context: bool = False
    subjects: bool = False
    """Whether each decision is for a new subject, whom its feedback then names."""
    arms: int = 10
    segments: int = 0
    """How many segment values there are, over as few keys as possible with 10 values each."""
    warm_up: int = 400
    """How many outcomes each experiment learns before it is measured."""


class Traffic:
    """Creates a case's experiments, warms up their learners, and makes requests for them."""

    def __init__(self, admin: httpx.Client, case: LoadCase) -> None:
        self.admin, self._case, self._draw = admin, case, random.Random(0)
        self.names = [f"load-{uuid.uuid4().hex[:12]}" for _ in range(case.experiments)]
        self._arms = {f"arm-{number}": number / case.arms for number in range(case.arms)}
        self._keys = {
            f"key-{n}": "abcdefghij"[: case.segments - n] for n in range(0, case.segments, 10)
        }
        settings = {"arms": [*self._arms], "segments": [*self._keys]}
        for name in self.names:
            admin.put(f"/experiments/{name}", json=settings).raise_for_status()
        for _ in range(4):
            self.play(max(2_000, case.warm_up * case.experiments) // 4)

    def play(self, count: int) -> None:
        self._post_all("/feedback", self._reports(count))

    def requests(self, count: int) -> list[Request]:
        """`count` requests of the case, none of which repeats another's id."""
        case = self._case
        if case.routes == "upload":
            return self._uploads(count)
        items = count * case.batch // (2 if case.routes == "both" else 1)
        acts = self._grouped("/act", list(self._acts(items))) if case.routes != "feedback" else []
        reports = self._grouped("/feedback", self._reports(items)) if case.routes != "act" else []
        if acts and reports:
            return [request for pair in zip(acts, reports, strict=True) for request in pair]
        return acts or reports

    def total(self) -> int:
        """The decisions made plus the outcomes learned, according to the experiments' reports."""
        reports = [self.admin.get(f"/experiments/{name}/report").json() for name in self.names]
        return sum(report["decisions"] + report["learned"] for report in reports)

    def _uploads(self, count: int) -> list[Request]:
        """Half of each upload's items are decisions that the SDK has made, and half are their
        outcomes.
        """
        [name] = self.names
        policy = Policy(self.admin.get(f"/experiments/{name}/policy").json())
        uploads = []
        for _ in range(count):
            sdk = Decider(Outbox(10**9), self._draw)
            for _ in range(self._case.batch // 2):
                decision = sdk.act(name, policy, None, None, None, False)
                report = {"decision_id": decision.decision_id, "reward": self._reward(decision.arm)}
                report |= {
                    "feedback_id": self._draw.randbytes(16).hex(),
                    "at": time.time_ns() // 10**6,
                }
                sdk.outbox.add_report(name, json.dumps(report))
            uploads += [("/upload", json.loads(batch.body())) for batch in sdk.outbox.waiting()]
        return uploads

    def _reward(self, arm: str) -> float:
        return self._draw.lognormvariate(self._arms[arm] / 5, 1)

    def _acts(self, count: int) -> Iterator[dict[str, Any]]:
        for name in islice(cycle(self.names), count):
            request: dict[str, Any] = {"experiment": name}
            if self._case.request_ids:
                request["request_id"] = self._draw.randbytes(16).hex()
            if self._case.subjects:
                request["subject"] = self._draw.randbytes(16).hex()
            if self._case.context:
                request["context"] = {
                    "country": self._draw.choice(["BR", "DE", "IN", "JP", "US"]),
                    "device": self._draw.choice(["phone", "tablet", "desktop"]),
                    "member": self._draw.random() < 0.3,
                    "visits": self._draw.randrange(50),
                    "basket": round(self._draw.lognormvariate(3, 1), 2),
                }
            for key, values in self._keys.items():
                request.setdefault("context", {})[key] = self._draw.choice(values)
            yield request

    def _reports(self, count: int) -> list[dict[str, Any]]:
        acts = list(self._acts(count))
        return [
            {"reward": self._reward(decision["arm"])}
            | (
                {"experiment": act["experiment"], "subject": act["subject"]}
                if self._case.subjects
                else {"decision_id": decision["decision_id"]}
            )
            for act, decision in zip(acts, self._post_all("/act", acts), strict=True)
        ]

    def _grouped(self, path: str, items: Sequence[Any]) -> list[Request]:
        if self._case.batch == 1:
            return [(path, item) for item in items]
        return _batches(path, items, self._case.batch)

    def _post_all(self, path: str, items: Sequence[Any]) -> list[Any]:
        """Items that a busy server did not get to are sent again, as an SDK would."""
        results = [
            result
            for batch_path, body in _batches(path, items, _BATCH)
            for result in self.admin.post(batch_path, json=body)
            .raise_for_status()
            .json()["results"]
        ]
        late = [at for at, one in enumerate(results) if one.get("error", {}).get("status") == 503]
        again = self._post_all(path, [items[at] for at in late]) if late else []
        for at, result in zip(late, again, strict=True):
            results[at] = result
        return results


def _batches(path: str, items: Sequence[Any], size: int) -> list[Request]:
    starts = range(0, len(items), size)
    return [(f"{path}/batch", {"requests": items[start : start + size]}) for start in starts]
