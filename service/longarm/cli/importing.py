"""`longarm import`."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from longarm.cli.columns import ARM, Columns, Context, Decimal, Loss, Probability, Reward
from longarm.cli.connection import DEFAULT_URL, Url, connect
from longarm.cli.errors import CommandError
from longarm.cli.terminal import AsJson, announce
from longarm.cli.waiting import wait_for
from longarm_client import Client, ConflictError, InvalidRequestError
from longarm_client.types import ImportedRow
from longarm_files import Row

# Few enough rows that live requests never wait long behind them, in a body under 1 MiB.
_BATCH_ROWS = 1_000
_BATCH_BYTES = 1_000_000

Batch = list[ImportedRow]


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
    with connect(url) as client:
        if (objective := client.get_experiment(name)["objective"]) != columns.objective:
            raise CommandError(f"{name} has the objective {objective!r}, so give --{objective}")
        if (import_id := _start(client, name, file)) is None:
            repeated = f"{file} was already imported into {name}, so nothing has changed."
            announce(repeated, {"imported": 0}, as_json)
            return
        count = 0
        with columns.rows(file, decimal) as rows:
            for batch in _batches(rows, columns):
                with _refusals_by_column(batch, file, columns):
                    client.add_import_rows(name, import_id, batch)
                count += len(batch)
        wait_for(client, name, client.finish_import(name, import_id, rows=count))
    announce(
        f"Imported {count:,} row{'s' * (count > 1)} into {name}.", {"imported": count}, as_json
    )


def _start(client: Client, name: str, file: Path) -> int | None:
    """The new import's id. None, once its rows count, for a file that was sent before."""
    try:
        started = client.start_import(name, digest=_digest(file))
    except ConflictError:
        return None
    if started["job"]:
        wait_for(client, name, started["job"])
        return None
    return started["id"]


def _digest(file: Path) -> str:
    if not file.is_file():
        raise CommandError(f"{file}: it is read more than once, so it must be a file, not a pipe")
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _batches(rows: Iterable[Row], columns: Columns) -> Iterator[Batch]:
    batch: Batch = []
    batch_size = 0
    for row in rows:
        record: ImportedRow = {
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


@contextmanager
def _refusals_by_column(batch: Batch, file: Path, columns: Columns) -> Iterator[None]:
    """A refusal names a field, and the row or its place in the batch. The user knows columns."""
    try:
        yield
    except InvalidRequestError as error:
        place = re.match(r"(?:row (\d+), |rows\[(\d+)\]\.)(\w+): (.*?)(?:; rows\[|$)", error.detail)
        if place is None:
            raise
        row, index, field, cause = place.groups()
        column = {"arm": columns.arm, "outcome": columns.outcome}.get(field)
        where = f"row {row or batch[int(index)]['row']}, column {column!r}"
        message = f"{file}, {where}: {cause}" if column else f"{cause}; see --{field}"
        raise CommandError(message) from None
