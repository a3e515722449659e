"""`longarm import`."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from longarm.cli.columns import ARM, Columns, Context, Decimal, Loss, Probability, Reward
from longarm.cli.connection import DEFAULT_URL, RemoteExperiment, Url, experiment_at
from longarm.cli.errors import CommandError
from longarm.cli.terminal import AsJson, announce
from longarm_client import ConflictError, InvalidRequestError
from longarm_files import Row

# Few enough rows that live requests never wait long behind them, in a body under 1 MiB.
_BATCH_ROWS = 1_000
_BATCH_BYTES = 1_000_000

Batch = list[dict[str, Any]]


def import_file(
    file: Annotated[
        Path, typer.Argument(help="CSV, TSV or JSON Lines.", exists=True, dir_okay=False)
    ],
    name: Annotated[str, typer.Option("--experiment", metavar="NAME", help="The experiment.")],
    arm: Annotated[str, ARM],
    reward: Reward = None,
    loss: Loss = None,
    probability: Probability = None,
    context: Context = None,
    decimal: Decimal = None,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Teach an experiment from a file of past outcomes: all of its rows, or none."""
    columns = Columns.from_options(arm, reward, loss, probability, context or ())
    with experiment_at(url, name) as experiment:
        if (objective := experiment.settings["objective"]) != columns.objective:
            raise CommandError(f"{name} has the objective {objective!r}, so give --{objective}")
        if (route := _start(experiment, file)) is None:
            repeated = f"{file} was already imported into {name}, so nothing has changed."
            announce(repeated, {"imported": 0}, as_json)
            return
        count = 0
        with columns.rows(file, decimal) as rows:
            for batch in _batches(rows, columns):
                _send(experiment, route, batch, file, columns)
                count += len(batch)
        experiment.wait_for(experiment.post(f"{route}/finish", rows=count))
    announce(
        f"Imported {count:,} row{'s' * (count > 1)} into {name}.", {"imported": count}, as_json
    )


def _start(experiment: RemoteExperiment, file: Path) -> str | None:
    """The new import's route. None, once its rows count, for a file that was sent before."""
    try:
        started = experiment.post("imports", digest=_digest(file))
    except ConflictError:
        return None
    if started["job"]:
        experiment.wait_for(started["job"])
        return None
    return f"imports/{started['id']}"


def _digest(file: Path) -> str:
    if not file.is_file():
        raise CommandError(f"{file}: it is read more than once, so it must be a file, not a pipe")
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _batches(rows: Iterable[Row], columns: Columns) -> Iterator[Batch]:
    batch: Batch = []
    batch_size = 0
    for row in rows:
        record = {
            "row": row.position,
            "arm": row.text(columns.arm),
            "outcome": columns.outcome_of(row),
            "probability": columns.probability_of(row) if columns.probability else None,
            "context": columns.context_of(row) or None,
        }
        size = len(json.dumps(record))
        if size > _BATCH_BYTES:
            longest = max([columns.arm, *columns.context], key=lambda c: len(str(row.value(c))))
            raise row.error(longest, f"a row may hold at most {_BATCH_BYTES:,} bytes")
        if len(batch) == _BATCH_ROWS or batch_size + size > _BATCH_BYTES:
            yield batch
            batch, batch_size = [], 0
        batch.append(record)
        batch_size += size
    yield batch


def _send(
    experiment: RemoteExperiment, route: str, batch: Batch, file: Path, columns: Columns
) -> None:
    """A refusal names a field, and the row or its place in the batch. The user knows columns."""
    try:
        experiment.post(f"{route}/rows", rows=batch)
    except InvalidRequestError as error:
        place = re.match(r"(?:row (\d+), |rows\[(\d+)\]\.)(\w+): (.*?)(?:; rows\[|$)", error.detail)
        if place is None:
            raise
        row, index, field, cause = place.groups()
        column = {"arm": columns.arm, "outcome": columns.outcome}.get(field)
        where = f"row {row or batch[int(index)]['row']}, column {column!r}"
        message = f"{file}, {where}: {cause}" if column else f"{cause}; see --{field}"
        raise CommandError(message) from None
