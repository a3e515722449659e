"""The learners of a run: from the names that the user gives to the settings for the server."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from longarm_client import Client
from longarm_simulator.environments.base import Hints
from longarm_simulator.errors import SimulationError

DEFAULT_LEARNERS = ("auto", "thompson", "ftpl")
# Of the learners for named arms, only `auto` reads the context. `thompson` shows what that gains.
CONTEXT_LEARNERS = ("auto", "thompson")


class Contenders:
    """Reads the learners' settings from the server's schema, so a new learner needs no
    change here.
    """

    def __init__(self, client: Client) -> None:
        schemas = client.request("GET", "/openapi.json")["components"]["schemas"].values()
        fields = (schema.get("properties", {}) for schema in schemas)
        self._fields = {each["kind"]["const"]: each for each in fields if _is_learner(each)}

    def settings(self, learner: str, hints: Hints, rounds: int, private: bool) -> dict[str, Any]:
        """JSON is used as it is. A bare kind gets those of the hints that it has settings for."""
        if learner.lstrip().startswith("{"):
            return _parse(learner)
        if learner not in self._fields:
            kinds = ", ".join(sorted(self._fields))
            raise SimulationError(f"there is no learner {learner!r}; the server has {kinds}")
        known = {"horizon": rounds, **asdict(hints)}
        if private:
            del known["moment"], known["scale"]  # the server derives them from ε
        return {"kind": learner} | {k: v for k, v in known.items() if k in self._fields[learner]}


def label(learner: str) -> str:
    """A short name for tables and plots."""
    if not learner.lstrip().startswith("{"):
        return learner
    settings = _parse(learner)
    kind = str(settings.pop("kind", ""))
    return " ".join([kind, *(f"{name}={value}" for name, value in settings.items())])


def _is_learner(fields: Mapping[str, Any]) -> bool:
    return "const" in fields.get("kind", {})


def _parse(learner: str) -> dict[str, Any]:
    try:
        return dict(json.loads(learner))
    except (ValueError, RecursionError) as error:
        raise SimulationError(f"the learner {learner!r} is not valid JSON: {error}") from None
