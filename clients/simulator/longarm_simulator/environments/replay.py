"""Real outcomes from a file: each arm's rows are sampled at random, with replacement."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial

import numpy as np
from numpy.typing import NDArray

from longarm_simulator.environments.base import Arm, Environment, Hints, Objective, Round, Scenario
from longarm_table_reader import File, FileRow, TableError
from longarm_table_reader.errors import listed
from longarm_table_reader.summary_rows import without_sums
from longarm_table_reader.totals import TrialTotals

_CHUNK = 1_024
_LARGEST = 1e15
_NO_FAILURE = frozenset(["0", "0.0", "false", "no", "none", "null"])


@dataclass(frozen=True, slots=True)
class Failures:
    """A row failed unless this column is empty or holds 0, false, no, none or null."""

    column: str
    penalty: float | None
    """The outcome that a failed row counts as. With None, failed rows are left out."""

    def happened(self, row: FileRow) -> bool:
        return not row.is_blank(self.column) and row.text(self.column).lower() not in _NO_FAILURE


def replay(
    file: File,
    *,
    arm: str,
    outcome: str,
    objective: Objective,
    failures: Failures | None = None,
    only: Sequence[str] = (),
    trials: str | None = None,
) -> Scenario:
    """Make a scenario from a file. `arm` and `outcome` name columns.

    `only` keeps just the arms that it names, or that match a pattern such as `*_13b`.
    """
    path, columns = (
        file.path,
        [arm, outcome, *filter(None, [failures.column if failures else None, trials])],
    )

    def is_wanted(name: str) -> bool:
        return not only or any(_matches(name, pattern) for pattern in only)

    def needs_none(row: FileRow) -> bool:
        return not is_wanted(row.text(arm)) or bool(failures and failures.happened(row))

    rows = partial(file.rows, columns, [outcome], needs_none)
    chosen = (row for row in rows() if not needs_none(row))
    checked = without_sums(chosen, arm, [trials or outcome, outcome], file.labels)
    totals = TrialTotals.of(file, checked, trials, outcome) if trials else None
    samples: defaultdict[str, array[float]] = defaultdict(lambda: array("d"))
    wanted: dict[str, bool] = {}
    for row in rows():
        name = row.text(arm)
        if name not in wanted:
            wanted[name] = is_wanted(name)
        if wanted[name] and totals:
            if outcomes := list(totals.outcomes(row)):
                samples[name].extend(outcomes)
        elif wanted[name] and (value := _outcome(row, outcome, failures)) is not None:
            samples[name].append(value)
    if unmatched := [one for one in only if not any(_matches(name, one) for name in wanted)]:
        raise TableError(f"{path}: no arm matches {unmatched[0]!r}; it has {listed(wanted)}")
    if len(samples) < 2:
        raise TableError(f"{path}: a replay needs two arms or more, and there are {len(samples)}")
    by_name = {name: np.array(samples[name]) for name in sorted(samples)}
    summary = f"{sum(map(len, by_name.values())):,} rows of {len(by_name)} arms, resampled"
    return Scenario(path.name, summary, partial(_build, objective, by_name))


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern)


def _outcome(row: FileRow, column: str, failures: Failures | None) -> float | None:
    if failures and failures.happened(row):
        return failures.penalty
    return outcome_in(row, column)


def outcome_in(row: FileRow, column: str) -> float:
    if abs(value := row.number(column)) > _LARGEST:
        raise row.error(column, f"{value:g} is past the largest outcome, {_LARGEST:g}")
    return value


def _build(
    objective: Objective,
    samples: Mapping[str, NDArray[np.float64]],
    rounds: int,
    rng: np.random.Generator,
) -> Environment:
    arms = tuple(Arm(name) for name in samples)
    means = [float(values.mean()) for values in samples.values()]
    target = min(means) if objective == "loss" else max(means)

    def play() -> Iterator[Round]:
        for start in range(0, rounds, _CHUNK):
            drawn = [rng.choice(values, min(_CHUNK, rounds - start)) for values in samples.values()]
            for outcomes in np.column_stack(drawn).tolist():
                yield Round(arms, outcomes, means, target)

    scale = max(float(np.sqrt(np.mean(values**2))) for values in samples.values())
    return Environment(objective, arms, Hints(moment=2, scale=scale or 1.0), play())
