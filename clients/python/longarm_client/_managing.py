"""Experiments, their reports, and any other route. Settings and answers are plain JSON."""

import re
from collections.abc import Mapping
from typing import Any, TypeAlias
from urllib.parse import quote

from longarm_client._errors import invalid, unreadable
from longarm_client._steps import Call, Steps, encode

Json: TypeAlias = dict[str, Any]


class Managing:
    def create_experiment(self, /, name: str, **settings: Any) -> Steps[Json]:
        """Create it. Safe to call at every start, so long as the settings are the same."""
        return _object(Call("PUT", _path(name), encode(settings)))

    def get_experiment(self, name: str) -> Steps[Json]:
        """Its current settings."""
        return _object(Call("GET", _path(name)))

    def list_experiments(self) -> Steps[list[Json]]:
        """All of them, however many pages that takes."""
        page = yield from _object(Call("GET", "/experiments"))
        experiments: list[Json] = page["experiments"]
        while page["next"] is not None:
            page = yield from _object(Call("GET", "/experiments", params={"after": page["next"]}))
            experiments += page["experiments"]
        return experiments

    def update_experiment(self, /, name: str, **changes: Any) -> Steps[Json]:
        """Change the settings that are named, and return them all."""
        return _object(Call("PATCH", _path(name), encode(changes)))

    def reset_experiment(self, name: str) -> Steps[None]:
        """Forget all that it learned, and keep its settings."""
        yield Call("POST", _path(name) + "/reset", repeatable=False)

    def delete_experiment(self, name: str) -> Steps[None]:
        """Delete it, with its decisions."""
        yield Call("DELETE", _path(name), repeatable=False)

    def report(self, name: str, *, by: str | None = None) -> Steps[Json]:
        """Its verdict, counts and means. `by` adds them for each value of one of its `segments`."""
        query = "" if by is None else f"?by={quote(by, safe='')}"
        return _object(Call("GET", f"{_path(name)}/report{query}"))

    def request(
        self,
        method: str,
        path: str,
        *,
        json: Any = None,
        params: Mapping[str, Any] | None = None,
        timeout: float | None = None,
    ) -> Steps[Any]:
        """Call a route that has no method here, and return its JSON.

        Only GET and PUT are tried again once they may have reached the server.
        """
        body = None if json is None else encode(json)
        return (yield Call(method, path, body, params, method.upper() in ("GET", "PUT"), timeout))


def _path(name: str) -> str:
    # Checked here because a name with a slash or a dot segment would reach another route.
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]*", name):
        raise invalid(
            f"{name!r} is no experiment name: use letters, digits and, after the first, . _ -"
        )
    return f"/experiments/{name}"


def _object(call: Call) -> Steps[Json]:
    answer = yield call
    if not isinstance(answer, dict):
        raise unreadable("an object")
    return answer
