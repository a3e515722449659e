"""Converts an export from JSON Lines to Parquet, here so that a server needs no pyarrow."""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, BinaryIO

import pyarrow as pa
from pyarrow import parquet

_GROUP_BYTES = 8_000_000
"""How many bytes of JSON go into one row group."""
_AS_JSON = "context", "learning", "features"


def _schema(objective: str) -> Any:
    text, number, flag, whole = pa.string(), pa.float64(), pa.bool_(), pa.int64()
    return pa.schema(
        {"decision_id": text, "made_at": pa.timestamp("us", "UTC"), "arm": text}
        | {"probability": number, objective: number, "status": text}
        | dict.fromkeys(["defaulted", "holdout", "imported", "voided"], flag)
        | {"subject": text, "request_id": text, "context": pa.json_(), "arms": pa.list_(text)}
        | {"features": pa.json_(), "probabilities": pa.list_(number)}
        | {"metrics": pa.map_(text, number), "position": whole, "backup": flag, "shadow": flag}
        | {"order": whole, "learned": number, "learning": pa.json_(), "so_far": number}
        | {"sample_rate": number, "metric_sample_rates": pa.map_(text, number)}
    )


def write_parquet(pieces: Iterable[bytes], objective: str, file: BinaryIO) -> None:
    schema = _schema(objective)
    stored = pa.schema(f.with_type(pa.string()) if f.name in _AS_JSON else f for f in schema)
    with parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        for lines in _groups(pieces):
            writer.write_table(pa.Table.from_pylist(list(map(_row, lines)), stored).cast(schema))


def _groups(pieces: Iterable[bytes]) -> Iterator[list[bytes]]:
    waiting = bytearray()
    for piece in pieces:
        waiting += piece
        if len(waiting) > _GROUP_BYTES and (end := waiting.rfind(b"\n") + 1):
            yield bytes(waiting[:end]).splitlines()
            del waiting[:end]
    if waiting:
        yield bytes(waiting).splitlines()


def _row(line: bytes) -> dict[str, Any]:
    row: dict[str, Any] = json.loads(line)
    arms = row["arms"]
    row["arms"] = [arm if isinstance(arm, str) else arm["name"] for arm in arms]
    row["features"] = {a["name"]: a["features"] for a in arms if isinstance(a, dict)} or None
    row["made_at"] = row["made_at"] and datetime.fromisoformat(row["made_at"])
    for name in _AS_JSON:
        row[name] = None if row[name] is None else json.dumps(row[name], ensure_ascii=False)
    return row
