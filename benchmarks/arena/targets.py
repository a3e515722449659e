"""What `auto` is held to: in each scenario, a multiple of the best of some other learners."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from rich import box
from rich.table import Table

from benchmarks.arena.events import TABLE
from benchmarks.arena.peers.catalogue import PEERS
from benchmarks.arena.standings import MEAN_OF_TABLES, Score, Standings

_THOMPSON = "textbook-thompson"
_CONTEXTUAL = ("linucb", "linucb-greedy", "vw", "vw-greedy")
_UNIFORM_SHARE = 1.0

_TABLE_MULTIPLE, _TABLE_MARGIN = 1.15, 0.02
_USUAL_MULTIPLE = 1.5
_MULTIPLES_OF_THOMPSON = {
    **dict.fromkeys(["clicks", "gaussian", "private", "revenue", "whales", "llmperf"], 1.2),
    **dict.fromkeys(["student", "latency", "tides"], 0.5),
    **dict.fromkeys(["crowd", "cycle"], 0.7),
    "stalls": 0.6,
    "bots": 0.15,
    "switch": 0.0,
    "rand": 1.0,
}


@dataclass(frozen=True, slots=True)
class Verdict:
    scenario: str
    share: float
    multiple: float
    yardstick: str
    yardstick_share: float

    @property
    def limit(self) -> float:
        return self._bound()[0]

    @property
    def reason(self) -> str:
        return self._bound()[1]

    def _bound(self) -> tuple[float, str]:
        bound = self.multiple * self.yardstick_share, f"{self.multiple:g} × {self.yardstick}"
        if self.scenario.startswith(TABLE):
            near = self.yardstick_share + _TABLE_MARGIN, f"{self.yardstick} + {_TABLE_MARGIN}"
            bound = max(bound, near)
        return min(bound, (_UNIFORM_SHARE, "uniform"))

    @property
    def holds(self) -> bool:
        if self.scenario == MEAN_OF_TABLES:
            return self.share < self.limit
        return self.share <= self.limit


def verdicts(scores: Standings) -> Iterator[Verdict]:
    """For the scenarios in which both `auto` and a yardstick played."""
    for scenario, row in scores.items():
        multiple, yardsticks = _target(scenario, scores)
        if "auto" in row and yardsticks:
            name, best = min(yardsticks.items(), key=lambda item: item[1].mean)
            yield Verdict(scenario, row["auto"].mean, multiple, name, best.mean)


def _target(scenario: str, scores: Standings) -> tuple[float, Mapping[str, Score]]:
    row = scores[scenario]
    if scenario.startswith(TABLE) or scenario == MEAN_OF_TABLES:
        multiple = 1.0 if scenario == MEAN_OF_TABLES else _TABLE_MULTIPLE
        return multiple, {name: row[name] for name in PEERS if name in row}
    if (bare := scenario.removesuffix("-useless-context")) != scenario:
        twin = scores.get(bare, {}).get("auto")
        return _USUAL_MULTIPLE, {"auto without it": twin} if twin else {}
    if scenario.startswith(("segments-", "new-arms-")):
        multiple = 0.5 if scenario.endswith("-student") else 1.25
        return multiple, {name: row[name] for name in _CONTEXTUAL if name in row}
    multiple = _MULTIPLES_OF_THOMPSON.get(scenario, _USUAL_MULTIPLE)
    return multiple, {_THOMPSON: row[_THOMPSON]} if _THOMPSON in row else {}


def table(scores: Standings) -> Table:
    grid = Table("Scenario", "auto", "At most", "That is", "Holds", box=box.MARKDOWN)
    for verdict in verdicts(scores):
        grid.add_row(
            verdict.scenario,
            f"{verdict.share:.3f}",
            f"{verdict.limit:.3f}",
            verdict.reason,
            "yes" if verdict.holds else "NO",
        )
    return grid
