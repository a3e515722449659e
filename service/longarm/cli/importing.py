"""`longarm import`: teaches an experiment from a file of past outcomes."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from longarm.cli.connection import DEFAULT_URL, ExperimentOption, Url, connect
from longarm.cli.errors import CommandError
from longarm.cli.log_formats.base import Columns, HistoryFile
from longarm.cli.log_formats.opening import open_history
from longarm.cli.log_formats.options import (
    ArmColumn,
    ContextColumns,
    LossColumn,
    ProbabilityColumn,
    RewardColumn,
)
from longarm.cli.reading import Decimal, Encoding, SkipEmpty, Trials, reading
from longarm.cli.terminal import AsJson, Forget, announce
from longarm.cli.waiting import wait_for
from longarm_client import Client, ConflictError, InvalidRequestError
from longarm_client.types import Experiment
from longarm_table_reader import FileRow

# Few enough rows that live requests never wait long behind them, in a body under 1 MiB.
_BATCH_ROWS = 1_000
_BATCH_BYTES = 1_000_000

ImportBatch = list[tuple[FileRow, Any]]


def import_file(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="A table, an export or a DSJSON log.", exists=True, dir_okay=False
        ),
    ],
    name: ExperimentOption,
    arm: ArmColumn = None,
    reward: RewardColumn = None,
    loss: LossColumn = None,
    probability: ProbabilityColumn = None,
    context: ContextColumns = None,
    trials: Trials = None,
    skip_empty: SkipEmpty = False,
    decimal: Decimal = None,
    encoding: Encoding = None,
    forget: Forget = False,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Teach an experiment from a file of past outcomes: all of its rows, or none."""
    columns = Columns(arm, reward, loss, probability, context or (), trials)
    with connect(url) as client:
        experiment = client.get_experiment(name)
        objective, arms = experiment["objective"], {arm["name"] for arm in experiment["arms"]}
        with reading(path, decimal, encoding, skip_empty, arms) as file:
            history = open_history(file, columns, objective)
            if history.objective != objective:
                remedy = f"so give --{objective}" if reward or loss else "and the file has not"
                raise CommandError(f"{name} has the objective {objective!r}, {remedy}")
            if (import_id := _start(client, name, path)) is None:
                repeated = f"{path} was already imported into {name}, so nothing has changed."
                announce(repeated, {"imported": 0}, as_json)
                return
            count = _send(client, experiment, import_id, history)
        with _repeated_orders_explained():
            job = client.finish_import(name, import_id, rows=count, forget=forget)
        wait_for(client, name, job)
    sentence = f"Imported {count:,} row{'s' * (count > 1)} into {name}.{_left_out(history)}"
    left_out = {"left_out": history.left_out} if history.left_out else {}
    announce(sentence, {"imported": count, **left_out}, as_json)


def _start(client: Client, name: str, path: Path) -> int | None:
    """Start an import, and return its id.

    If the file was sent before, wait until its rows count, and return None.
    """
    with path.open("rb") as content:
        digest = hashlib.file_digest(content, "sha256").hexdigest()
    try:
        started = client.start_import(name, digest=digest)
    except ConflictError:
        return None
    if started["job"]:
        wait_for(client, name, started["job"])
        return None
    return started["id"]


def _send(client: Client, experiment: Experiment, import_id: int, history: HistoryFile) -> int:
    count = 0
    for batch in _batches(_fitted(history, experiment)):
        with _refusals_by_column(batch, history):
            client.add_import_rows(experiment["name"], import_id, [sent for _, sent in batch])
        count += len(batch)
    if not count:
        raise CommandError(f"{history.file.path} has no outcome to import.{_left_out(history)}")
    return count


def _fitted(history: HistoryFile, experiment: Experiment) -> Iterator[tuple[FileRow, Any]]:
    """Yield the rows to send, without features that the experiment has or metrics that it lacks."""
    features = {arm["name"]: arm.get("features") for arm in experiment["arms"]}
    declared = experiment["metrics"].keys()
    for row, decision, _ in history.records():
        sent = decision.model_dump(exclude_defaults=True)
        for arm in sent.get("arms", ()):
            if arm.get("features") == features.get(arm["name"]):
                arm.pop("features", None)
        for metric in sent.get("metrics", {}).keys() - declared:
            history.file.source.note(f"left out the metric {metric!r}, which is not declared")
            del sent["metrics"][metric]
        if decision.outcome is not None or sent["metrics"]:
            yield row, sent


def _batches(rows: Iterable[tuple[FileRow, Any]]) -> Iterator[ImportBatch]:
    batch: ImportBatch = []
    batch_size = 0
    for row, sent in rows:
        size = len(json.dumps(sent))
        if size > _BATCH_BYTES:
            longest = max(row.cells, key=lambda column: len(str(row.cells[column])))
            raise row.error(longest, f"a row may hold at most {_BATCH_BYTES:,} bytes")
        if len(batch) == _BATCH_ROWS or batch_size + size > _BATCH_BYTES:
            yield batch
            batch, batch_size = [], 0
        batch.append((row, sent))
        batch_size += size
    yield batch


def _left_out(history: HistoryFile) -> str:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in history.left_out.items())
    return reasons and f" Left out: {reasons}."


@contextmanager
def _refusals_by_column(batch: ImportBatch, history: HistoryFile) -> Iterator[None]:
    """Reword the server's refusal, which names a field, so that it names the user's column."""
    try:
        yield
    except InvalidRequestError as error:
        if (place := re.match(r"row (\d+), (\w+): (.*)", error.detail, re.DOTALL)) is None:
            raise
        number, field, cause = place.groups()
        row = next(row for row, sent in batch if sent["row"] == int(number))
        remedy = "; see --probability" if field == "probability" else ""
        raise row.error(history.column_of(field), cause + remedy) from None


@contextmanager
def _repeated_orders_explained() -> Iterator[None]:
    try:
        yield
    except InvalidRequestError as error:
        if "arrived" not in error.detail:
            raise
        cause = "some rows have the same `order`, as where exports that overlap were joined"
        raise CommandError(f"nothing was imported: {cause}") from None
