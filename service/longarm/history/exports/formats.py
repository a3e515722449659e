"""The log as JSON Lines, CSV or DSJSON."""

import asyncio
import csv
import io
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from typing import Any, Literal

from fastapi.responses import StreamingResponse
from msgspec import json, structs

from longarm.common.errors import InvalidRequestError
from longarm.experiments.model import Experiment
from longarm.experiments.settings import Objective
from longarm.history.exports.cells import guarded
from longarm.history.exports.model import ExportRow
from longarm.learners.offers import Arm

Format = Literal["jsonl", "csv", "dsjson"]

MEDIA_TYPES = {"jsonl": "application/jsonl", "csv": "text/csv", "dsjson": "application/jsonl"}

_NOT_IN_DSJSON = (
    *("metrics", "position", "backup", "shadow", "defaulted", "order"),
    *("sample_rate", "metric_sample_rates"),
)

_encode = json.Encoder().encode
_encode_lines = json.Encoder().encode_lines


def export_response(
    experiment: Experiment, chunks: AsyncIterator[list[ExportRow]], format_: Format
) -> StreamingResponse:
    if format_ == "dsjson" and experiment.settings.has_private_context:
        raise InvalidRequestError("format: DSJSON needs each decision's arm, which is private here")
    objective = experiment.settings.objective
    write: Callable[[Sequence[ExportRow], Objective], bytes]
    write = {"jsonl": _json_lines, "csv": _csv_rows, "dsjson": _dsjson_lines}[format_]

    async def body() -> AsyncIterator[bytes]:
        if format_ == "csv":
            yield _csv([_field_names(objective)])
        async for entries in chunks:
            # Off the event loop, so that other requests are answered between the chunks.
            yield await asyncio.to_thread(write, entries, objective)

    # A name holds nothing that a header would need to escape.
    disposition = f'attachment; filename="{experiment.name}.{format_}"'
    headers = {"Content-Disposition": disposition, "X-Content-Type-Options": "nosniff"}
    return StreamingResponse(body(), headers=headers, media_type=MEDIA_TYPES[format_])


def _field_names(objective: Objective) -> list[str]:
    return [objective if name == "outcome" else name for name in ExportRow.__struct_fields__]


def _values(entry: ExportRow) -> tuple[Any, ...]:
    arms = [arm.name if arm.features is None else arm for arm in entry.arms]
    return structs.astuple(structs.replace(entry, arms=arms))


def _json_lines(entries: Sequence[ExportRow], objective: Objective) -> bytes:
    names = _field_names(objective)
    return _encode_lines(dict(zip(names, _values(entry), strict=True)) for entry in entries)


def _csv_rows(entries: Sequence[ExportRow], _: Objective) -> bytes:
    return _csv(map(_cell, _values(entry)) for entry in entries)


def _csv(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    # Quotes keep a semicolon in users' text from starting a cell where that is the separator.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue().encode()


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return guarded(value)
    if value is None or type(value) in (float, int):
        return value
    return _encode(value).decode().strip('"')


def _dsjson_lines(entries: Sequence[ExportRow], objective: Objective) -> bytes:
    """DSJSON cannot express a decision without an outcome, or one that is not learned from."""
    settled = (entry for entry in entries if entry.outcome is not None)
    usable = (entry for entry in settled if not (entry.holdout or entry.imported or entry.voided))
    return _encode_lines(_dsjson(entry, objective) for entry in usable)


def _dsjson(entry: ExportRow, objective: Objective) -> dict[str, Any]:
    assert entry.outcome is not None
    assert entry.arm is not None
    chosen = [arm.name for arm in entry.arms].index(entry.arm)
    order = [chosen, *(at for at in range(len(entry.arms)) if at != chosen)]
    shared = {"context": _plain_keys(entry.context)} if entry.context else {}
    # Decisions in shadow were not drawn from their distribution, and lower positions were seen
    # less.
    skipping = {"_skipLearn": True} if entry.shadow or (entry.position or 1) > 1 else {}
    own = {name: value for name in _NOT_IN_DSJSON if (value := getattr(entry, name))}
    changed = {} if entry.learned == entry.outcome else {"outcome": entry.learned}
    own["learned"] = {**(entry.learning or {}), **changed}
    # The labels must come before `c`, or Vowpal Wabbit silently learns nothing.
    return skipping | {
        "_label_cost": entry.outcome if objective == "loss" else 0.0 - entry.outcome,
        "_label_probability": entry.probability,
        "_label_Action": chosen + 1,
        "_labelIndex": chosen,
        "Timestamp": f"{entry.made_at:%Y-%m-%dT%H:%M:%S.%f}Z",
        "Version": "1",
        "EventId": entry.decision_id,
        "a": [at + 1 for at in order],
        "c": shared | {"_multi": [_action(arm) for arm in entry.arms]},
        "p": [entry.probabilities[at] for at in order],
        "_longarm": own | {objective: entry.outcome},
    }


def _action(arm: Arm) -> dict[str, Any]:
    features = {} if arm.features is None else {"features": _plain_keys(arm.features)}
    return {"_tag": arm.name, "i": {"id": arm.name}} | features


def _plain_keys(features: Any) -> Any:
    """Rewrite features so that Vowpal Wabbit can read them.

    It takes a key that starts with _ for an instruction, and allows only numbers in a list.
    """
    if isinstance(features, list) and not all(type(item) in (int, float) for item in features):
        features = dict(
            (item, True) if isinstance(item, str) else (str(at), item)
            for at, item in enumerate(features)
        )
    if not isinstance(features, dict):
        return features
    return {
        f"-{key}" if key.startswith("_") else key: _plain_keys(value)
        for key, value in features.items()
        if value is not None
    }
