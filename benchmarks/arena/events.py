"""The scenarios of the arena, in groups, each with the length that it is played for."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Literal

from benchmarks.arena.noisy_tables import DISGUISES, NOISY_TABLES
from benchmarks.arena.public_data import public_scenarios
from benchmarks.arena.tables import public_tables
from longarm_simulator.environments import awkward, contextual
from longarm_simulator.environments.base import Scenario
from longarm_simulator.environments.catalogue import SCENARIOS

Group = Literal["main", "awkward", "context", "tables", "noisy-tables"]

TABLE, NOISY_TABLE = "table-", "noisy-"
"""How the names of the scenarios in the last two groups begin."""

_TABLE_ROUNDS, _TABLE_BATCH = 10_000, 20

_MAIN = (
    *("clicks", "gaussian", "private"),
    *("revenue", "whales", "stalls", "student", "latency"),
    *("bots", "tides", "switch"),
)


@dataclass(frozen=True, slots=True)
class Event:
    scenario: Scenario
    group: Group
    rounds: int = 20_000
    batch: int = 1
    rows: Callable[[], int] | None = None
    """For a table, returns its number of rows. No row is played twice."""

    def length(self, asked: int | None) -> int:
        rounds = asked or self.rounds
        return min(rounds, self.rows()) if self.rows else rounds


@cache
def events(data: Path | None) -> dict[str, Event]:
    """`data` is the folder of the public data; without one, its scenarios are left out."""
    return {event.scenario.name: event for event in _events(data)}


def _events(data: Path | None) -> Iterator[Event]:
    tables = list(_tables(data / "tables")) if data else []
    only_tables = data and tables and not any(data.glob("*.csv"))
    resampled, in_order = public_scenarios(data) if data and not only_tables else ((), ())
    for scenario in (*(SCENARIOS[name] for name in _MAIN), *resampled):
        yield Event(scenario, "main")
    for scenario in (*awkward.SCENARIOS, *in_order):
        yield Event(scenario, "awkward")
    for scenario in contextual.SCENARIOS:
        # Rounds with context cost ten times as much, so these runs are shorter. Heavy tails take
        # longer to learn.
        yield Event(scenario, "context", 10_000 if scenario.name.endswith("student") else 5_000)
    yield Event(contextual.with_useless_context(SCENARIOS["gaussian"]), "context")
    yield from tables


def _tables(folder: Path) -> Iterator[Event]:
    tables = public_tables(folder)
    for name, table in tables.items():
        scenario = Scenario(TABLE + name, "", table.build)
        yield Event(scenario, "tables", _TABLE_ROUNDS, _TABLE_BATCH, table.rows)
    for name in filter(tables.__contains__, NOISY_TABLES):
        for noise, disguise in DISGUISES.items():
            table = tables[name]
            scenario = Scenario(f"{NOISY_TABLE}{name}-{noise}", "", partial(disguise.build, table))
            yield Event(scenario, "noisy-tables", _TABLE_ROUNDS, _TABLE_BATCH, table.rows)
