"""The operations that manage experiments, jobs and keys, and that call any other route."""

import re
import time
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, cast
from urllib.parse import quote

from longarm_client._errors import LongarmError, invalid, unreadable
from longarm_client._steps import Call, Steps, T, locally
from longarm_client._values import encode
from longarm_client.types import Change, Experiment, Job, Key

_POLL_SECONDS = 0.1


def path(name: str, *route: str | int) -> str:
    # Checked here because a name with a slash or a dot segment would reach another route.
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]*", name):
        raise invalid(
            f"{name!r} is not an experiment name: use letters, digits and, after the first, . _ -"
        )
    return "/".join(["/experiments", name, *map(str, route)])


def key_path(key_id: str) -> str:
    return "/keys/" + quote(key_id, safe="").replace(".", "%2E")


def call(
    method: str,
    path: str,
    json: Any = None,
    params: Mapping[str, Any] | None = None,
    timeout: float | None = None,
    repeatable: bool = False,
) -> Steps[Any]:
    """GET and PUT may always be retried. Another method is retried only if it is `repeatable`."""
    body = None if json is None else encode(json)
    repeatable |= method.upper() in ("GET", "PUT")
    return (yield Call(method, path, body, params, repeatable, timeout))


def read(kind: type[T], path: str, **params: Any) -> Steps[T]:
    return _object(kind, call("GET", path, params=query(**params) or None))


def query(**params: Any) -> dict[str, Any]:
    return {
        name: value.isoformat() if isinstance(value, datetime) else value
        for name, value in params.items()
        if value is not None
    }


def write(
    kind: type[T], method: str, path: str, json: Any = None, repeatable: bool = False
) -> Steps[T]:
    return _object(kind, call(method, path, json, repeatable=repeatable))


def list_experiments() -> Steps[list[Experiment]]:
    page = yield from read(dict, "/experiments")
    experiments: list[Experiment] = page["experiments"]
    while page["next"] is not None:
        page = yield from read(dict, "/experiments", after=page["next"])
        experiments += page["experiments"]
    return experiments


def list_changes(name: str) -> Steps[list[Change]]:
    changes: list[Change] = []
    before = None
    while page := (yield from read(dict, path(name, "changes"), before=before))["changes"]:
        changes += page
        before = page[-1]["id"]
    return changes


def list_keys() -> Steps[list[Key]]:
    keys: list[Key] = (yield from read(dict, "/keys"))["keys"]
    return keys


def wait_for_job(name: str, job: Job, progress: Callable[[int, int], object] | None) -> Steps[Job]:
    while job["status"] in ("queued", "running"):
        yield from locally(time.sleep, _POLL_SECONDS)
        job = yield from read(Job, path(name, "jobs", job["id"]))
        if progress and job["total"]:
            progress(job["done"], job["total"])
    if job["error"]:
        raise LongarmError(f"the job failed, and changed nothing: {job['error']}", "job_failed")
    return job


def _object(kind: type[T], steps: Steps[Any]) -> Steps[T]:
    """The answer is not checked against `kind`, since a later server may add fields."""
    answer = yield from steps
    if not isinstance(answer, dict):
        raise unreadable("an object")
    return cast(T, answer)
