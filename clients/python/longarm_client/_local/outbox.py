"""The decisions and feedback that wait to be uploaded, in batches, with a limit on their size."""

import threading
import time
from collections import Counter
from dataclasses import dataclass, field

from longarm_client._errors import UnavailableError, invalid
from longarm_client._steps import new_id
from longarm_client._values import encode

_ROOM_FOR_REPORTS = 5
_MOST_ITEMS = 1_000
_FULL_BYTES = 300_000
_LARGEST_ITEM = 300_000
"""With these limits, a batch and its policy stay under the server's limit of 1 MiB."""


@dataclass(eq=False)
class UploadBatch:
    """The content of one `/upload` request. Each item is already encoded, as ASCII JSON."""

    experiment: str
    policy: bytes | None = None
    decisions: list[str] = field(default_factory=list)
    reports: list[str] = field(default_factory=list)
    dropped: dict[str, str | int] | None = None
    size: int = 0
    """The total size of the items, in bytes."""

    def body(self) -> bytes:
        now = int(time.time() * 1000)
        head = encode({"experiment": self.experiment, "sent_at": now, "dropped": self.dropped})
        items = (",".join(each).encode() for each in (self.decisions, self.reports))
        parts = head[:-1], self.policy or b"null", *items
        return b'%b,"policy":%b,"decisions":[%b],"reports":[%b]}' % parts


class Outbox:
    def __init__(self, limit: int) -> None:
        self._limit, self._size = limit, 0
        self._lock = threading.Lock()
        self._batches: dict[UploadBatch, None] = {}
        """An ordered set, with the oldest batch first."""
        self._open: dict[str, UploadBatch] = {}
        self._dropped = Counter[str]()

    def add_decision(self, experiment: str, policy: bytes, item: str) -> bool:
        """Returns False if the outbox is full and the decision is dropped.

        Dropping it now, before its outcome is known, cannot bias the results.
        """
        with self._lock:
            if self._size >= self._limit:
                self._dropped[experiment] += 1
                return False
            self._with_room(experiment, policy, len(item)).decisions.append(item)
            return True

    def add_report(self, experiment: str, item: str) -> None:
        """Feedback has a higher limit, so that the decisions that were kept get their outcomes."""
        with self._lock:
            if self._size >= _ROOM_FOR_REPORTS * self._limit:
                raise UnavailableError("too many reports wait to be uploaded", "buffer_full")
            self._with_room(experiment, None, len(item)).reports.append(item)

    def waiting(self) -> list[UploadBatch]:
        with self._lock:
            # An experiment has at most one notice of drops waiting, or they would pile up.
            noted = {batch.experiment for batch in self._batches if batch.dropped}
            for experiment in self._dropped.keys() - noted:
                notice: dict[str, str | int] = {
                    "id": new_id(),
                    "decisions": self._dropped.pop(experiment),
                }
                self._batches[UploadBatch(experiment, dropped=notice)] = None
            return list(self._batches)

    def seal(self, batch: UploadBatch) -> None:
        """Closes the batch to new items, so that every attempt sends the same ones."""
        with self._lock:
            if self._open.get(batch.experiment) is batch:
                del self._open[batch.experiment]

    def finish(self, batch: UploadBatch, dropped: int) -> None:
        """Removes a batch that was sent. `dropped` counts the decisions that the server refused."""
        with self._lock:
            del self._batches[batch]
            self._size -= batch.size + len(batch.policy or b"")
            if dropped:
                self._dropped[batch.experiment] += dropped

    @property
    def has_drops(self) -> bool:
        return bool(self._dropped)

    def _with_room(self, experiment: str, policy: bytes | None, size: int) -> UploadBatch:
        if size > _LARGEST_ITEM:
            raise invalid(f"a decision or a report may be at most {_LARGEST_ITEM:,} bytes of JSON")
        batch = self._open.get(experiment)
        if (
            batch is None
            or batch.size > _FULL_BYTES
            or len(batch.decisions) + len(batch.reports) == _MOST_ITEMS
            or (policy and batch.policy and batch.policy is not policy)
        ):
            batch = self._open[experiment] = UploadBatch(experiment)
            self._batches[batch] = None
        if policy and not batch.policy:
            batch.policy = policy
            self._size += len(policy)
        batch.size += size
        self._size += size
        return batch
