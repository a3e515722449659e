from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.limits.cases import MADE_UP, Case, routing
from benchmarks.limits.runs import dealt_in_turn, play, waves


def main(
    table: Annotated[Path | None, typer.Option(help="RouteLLM's table, as in the arena.")] = None,
    only: Annotated[str, typer.Option(help="A part of the cases' names.")] = "",
    seeds: int = 10,
    first_seed: int = 7000,
    rounds: int = 10_000,
) -> None:
    cases = dict(MADE_UP)
    for share in (0.2, 0.5) if table else ():
        assert table
        cases[f"routellm, {share:.0%} large"] = routing(table, share, context=False)
        cases[f"routellm, {share:.0%} large, with context"] = routing(table, share, context=True)

    def generators() -> list[np.random.Generator]:
        return [np.random.default_rng(first_seed + seed) for seed in range(seeds)]

    print("| Case | Limit used: median (range) | Gain: median (range) |\n|---|---|---|")
    for name in (name for name in cases if only in name):
        gains, used = np.array([_run(cases[name], rounds, rng) for rng in generators()]).T
        print(f"| {name} | {_spread(used)} | {_spread(gains)} |", flush=True)
    if only not in "waves":
        return
    print("\n| Waves | Seconds a call: median (range) |\n|---|---|")
    count = rounds // 100
    for kind, cap in (("uniform", None), ("auto", None), ("auto", 0.4)):
        seconds = np.array([waves(kind, cap, count, rng) for rng in generators()])
        print(f"| `{kind}`{f' with `max_share` {cap}' if cap else ''} | {_spread(seconds)} |")
    print(
        f"| Dealt in turn | {_spread(np.array([dealt_in_turn(count, g) for g in generators()]))} |"
    )


def _run(case: Case, rounds: int, rng: np.random.Generator) -> tuple[float, float]:
    traffic = case(rng, rounds)
    result = play(traffic, rng)
    return traffic.gain(result.reward), result.used


def _spread(values: np.ndarray) -> str:
    return f"{np.median(values):.3f} ({values.min():.3f} to {values.max():.3f})"


typer.run(main)
