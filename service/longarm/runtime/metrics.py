"""The engine's Prometheus metrics. With several workers, each metric covers them all."""

import os
from functools import cache
from pathlib import Path

from prometheus_client import (
    CONTENT_TYPE_PLAIN_0_0_4,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
    multiprocess,
)

MEDIA_TYPE = CONTENT_TYPE_PLAIN_0_0_4
SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
"""The environment variable that names the folder in which several workers keep their metrics."""

BATCH_SIZE = Histogram(
    "longarm_batch_size",
    "Items committed in one transaction.",
    buckets=(1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048),
)
QUEUE_DEPTH = Gauge(
    "longarm_queue_depth", "Items waiting for their commit.", multiprocess_mode="livesum"
)
WRITER_STALL = Gauge(
    "longarm_writer_stalled_seconds",
    "How long the writer has had work, and has not ended a transaction.",
    multiprocess_mode="livemax",
)
OUTCOMES = Counter("longarm_outcomes", "Decisions whose life has ended, by how.", ["status"])
SETTLING_LAG = Gauge(
    "longarm_settling_lag_seconds",
    "How long ago the window of the most overdue decision ended.",
    multiprocess_mode="livemax",
)


def share_process_figures() -> None:
    """Publish this process's CPU and memory figures where the other workers can add them up.

    The library's own collector would see only the worker that answers the scrape.
    """
    if SHARED_FOLDER in os.environ:
        for family in ProcessCollector(registry=None).collect():
            for sample in family.samples:
                if family.type == "counter":
                    _process_counter(sample.name, family.documentation).rise_to(sample.value)
                else:
                    _process_gauge(sample.name, family.documentation).set(sample.value)


class _ProcessCounter:
    """Follows a process's total with a counter, which keeps its value when the worker dies."""

    def __init__(self, name: str, text: str) -> None:
        self._counter, self._added = Counter(name, text, registry=None), 0.0

    def rise_to(self, total: float) -> None:
        self._counter.inc(total - self._added)
        self._added = total


_process_counter = cache(_ProcessCounter)


@cache
def _process_gauge(name: str, text: str) -> Gauge:
    adds_up = name not in ("process_start_time_seconds", "process_max_fds")
    return Gauge(name, text, registry=None, multiprocess_mode="livesum" if adds_up else "livemin")


def exposition() -> bytes:
    if SHARED_FOLDER not in os.environ:
        return generate_latest()
    for gauges in Path(os.environ[SHARED_FOLDER]).glob("gauge_live*.db"):
        if not _is_running(int(gauges.stem.rpartition("_")[2])):
            gauges.unlink(missing_ok=True)
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)


def _is_running(process_id: int) -> bool:
    if os.name != "posix":
        return True
    try:
        os.kill(process_id, 0)  # signal 0 only checks that the process exists
    except OSError:
        return False
    return True
