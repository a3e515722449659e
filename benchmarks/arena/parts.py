"""What each part of `auto` is worth: `python -m benchmarks.arena.parts`.

Each is switched off in turn, in the scenario or the awkward case that it is there for.
"""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any
from unittest.mock import patch

import numpy as np
import typer

from benchmarks.arena import awkward, matches
from benchmarks.arena.cli import HELD_OUT
from benchmarks.arena.events import events
from benchmarks.arena.traffic import CASES
from longarm.learners.auto import beliefs
from longarm.learners.auto.arms import ArmRecords
from longarm.learners.auto.arrays import no_indices
from longarm.learners.auto.assumptions import Assumptions
from longarm.learners.auto.constants import C
from longarm.learners.auto.context.sparse import SparseRegression
from longarm.learners.auto.hurdle import Hurdle

Switch = Callable[[], AbstractContextManager[Any]]

_NEVER = 1e9


def _constant(**values: float) -> Switch:
    return partial(patch.multiple, C, **values)


def _replaced(owner: object, name: str, by: Callable[..., Any]) -> Switch:
    return partial(patch.object, owner, name, by)


def _never_apart(hurdle: Hurdle, assumptions: Assumptions) -> None:
    hurdle.opening, hurdle.left = None, int(_NEVER)


PARTS: dict[str, tuple[Switch, str]] = {
    "Level": (_constant(level_evidence=_NEVER), "cycle"),
    "Sizes apart from rates": (_replaced(Hurdle, "_end_stretch", _never_apart), "revenue"),
    "Tails": (_constant(tail_patience=_NEVER), "stalls"),
    "A new unit": (_constant(new_unit=1e100), "odd-start"),
    "An arm's changes": (
        _replaced(ArmRecords, "follow_changes", lambda *_: no_indices()),
        "souring",
    ),
    "An arm's jumps": (
        _replaced(ArmRecords, "follow_jumps", lambda *_: no_indices()),
        "outage-over",
    ),
    "Short memory after a change": (_constant(changed_memory=_NEVER), "partial-outage"),
    "Probes": (_constant(probe=0), "outage-over"),
    "Doubt after a decline": (_constant(shift_alarm=_NEVER), "switch"),
    "Search": (_constant(unseen=0), "whales"),
    "Promise": (
        _replaced(beliefs, "improvement_ratios", lambda _, centres, *__: np.ones(len(centres))),
        "sleeper",
    ),
    "Floor": (_constant(floor=0), "sleeper"),
    "Optimism": (_constant(optimism_in_context=0), "segments-clicks"),
    "Less exploring where context decides": (_constant(deciding_gain=_NEVER), "table-shuttle"),
    "Trust in the context": (_constant(least_odds=C.most_odds), "gaussian-useless-context"),
    "Kernel": (_constant(most_landmarks=0), "table-magic"),
    "The kernel's focus": (_constant(focus=0), "table-covertype"),
    "Trees": (_constant(forest_share=0), "table-aslib-qbf-2011"),
    "Wide clip": (_constant(reach_steps=C.radius_steps), "table-aslib-graphs-2015"),
    "Tight clip": (_constant(tight=_NEVER), "segments-student"),
    "Sparse terms": (_replaced(SparseRegression, "learn", lambda *_: None), "200-stores"),
}


def _figure(name: str, part: str | None, data: Path | None, seed: int) -> float:
    with PARTS[part][0]() if part else nullcontext():
        if name in CASES:
            return awkward.figure(name, seed)
        event = events(data)[name]
        match = matches.Match(name, "auto", event.length(None), event.batch, seed)
        return matches.run(match, data).share


def main(
    only: Annotated[list[str] | None, typer.Option(help="A part, by its name.")] = None,
    data: Annotated[Path | None, typer.Option(help="The folder of the public data.")] = None,
    seeds: Annotated[int, typer.Option(min=1)] = 6,
    first_seed: Annotated[int, typer.Option(min=0)] = HELD_OUT,
    jobs: Annotated[int, typer.Option(min=1)] = 1,
) -> None:
    """Print each part's mean figure with it and without it."""
    if unknown := set(only or ()) - PARTS.keys():
        raise typer.BadParameter(f"there is no part {unknown.pop()!r}; try {', '.join(PARTS)}")
    typer.echo("| Part | Played in | With | Without |\n|---|---|--:|--:|")
    with ProcessPoolExecutor(jobs) as pool:
        for part in only or PARTS:
            name, cells = PARTS[part][1], ["needs `--data`", ""]
            if name in CASES or name in events(data):
                plays = (partial(_figure, name, off, data) for off in (None, part))
                runs = [pool.map(play, range(first_seed, first_seed + seeds)) for play in plays]
                cells = [awkward.shown(fmean(figures)) for figures in runs]
            typer.echo(f"| {part} | {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    typer.run(main)
