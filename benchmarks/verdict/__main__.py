"""`python -m benchmarks.verdict`. It fails if a world shows wrong claims in too many runs."""

import math
from collections.abc import Sequence
from dataclasses import replace
from multiprocessing.pool import Pool
from typing import Annotated

import numpy as np
import typer

from benchmarks.verdict.runs import RunClaims, Variant, first_named, play
from benchmarks.verdict.significance import is_too_often
from benchmarks.verdict.speed import RACES, WAYS
from benchmarks.verdict.worlds import WORLDS

_DECISIONS_PER_LOOK = 50


def main(
    runs: Annotated[int, typer.Option(min=1, help="Of each world, and each way of a race.")] = 200,
    only: Annotated[list[str] | None, typer.Option(help="A world, `worlds` or `races`.")] = None,
    jobs: Annotated[int, typer.Option(min=1)] = 2,
    seed: Annotated[int, typer.Option(help="The first run's.")] = 0,
    stale: Annotated[
        int,
        typer.Option(
            min=0,
            help="In the worlds, an SDK decides, from a policy that lasts this many decisions.",
        ),
    ] = 0,
    quick: Annotated[bool, typer.Option(help="A few runs of each.")] = False,
) -> None:
    seeds = range(seed, seed + (2 if quick else runs))
    chosen = [n for n, one in enumerate(WORLDS) if not only or {one.name, "worlds"} & {*only}]
    if stale:  # An SDK makes no rankings.
        chosen = [number for number in chosen if len(WORLDS[number].attention) == 1]
    with Pool(jobs) as pool:
        if not only or "races" in only:
            _races(pool, seeds)
        if failed := _worlds(pool, chosen, seeds, stale):
            raise SystemExit(f"Too many wrong claims or withdrawals: {', '.join(failed)}")


def _worlds(pool: Pool, chosen: Sequence[int], seeds: range, stale: int) -> list[str]:
    if chosen:
        print(
            "| World | Traffic | Wrong verdict | Any wrong claim | Named rightly | Median | "
            "Withdrawn |"
        )
        print("|---|---|--:|--:|--:|--:|--:|")
    failed = []
    for number in chosen:
        world, results = WORLDS[number], pool.starmap(_play, [(number, s, stale) for s in seeds], 1)
        verdicts = sum(bool(one.wrong_verdicts) for one in results)
        wrong = sum(bool(one.wrong_verdicts or one.missed_intervals) for one in results)
        named = [one.named_at for one in results if one.named_at]
        median = f"{np.median(named):,.0f}" if named else ""
        shares = " | ".join(f"{n / len(seeds):.1%}" for n in (verdicts, wrong, len(named)))
        withdrawn = sum(one.is_withdrawn for one in results)
        again = f"{withdrawn / len(seeds):.1%}" if named and world.is_still else ""
        print(f"| {world.name} | {world.story} | {shares} | {median} | {again} |", flush=True)
        if is_too_often(max(wrong, withdrawn), len(seeds)):
            failed.append(world.name)
    return failed


def _races(pool: Pool, seeds: range) -> None:
    print("| Arms | Default | `decide` | `uniform` | `longarm plan` |\n|---|--:|--:|--:|--:|")
    for number, (world, plan) in enumerate(RACES):
        cells = []
        for way in WAYS:
            times = pool.starmap(_race, [(number, way, seed) for seed in seeds], 1)
            ranks = np.quantile([time or math.inf for time in times], [0.5, 0.9], method="lower")
            half, most = (
                f"{n:,.0f}" if n < math.inf else f"over {world.decisions:,}" for n in ranks
            )
            cells.append(half if half == most else f"{half} ({most})")
        planned = f"{plan.open_ended()['none']:,}" if plan else ""
        print(f"| {world.name} | {' | '.join(cells)} | {planned} |", flush=True)
    print()


def _play(number: int, seed: int, stale: int) -> RunClaims:
    # 17 is coprime with 40, so consecutive seeds get different variants, and so do the worlds.
    variant = Variant.crossed(WORLDS[number], (17 * seed + number) % 40)
    return play(WORLDS[number], replace(variant, stale=stale), seed)


def _race(number: int, way: str, seed: int) -> int | None:
    world = RACES[number].world
    return first_named(world, WAYS[way], seed, world.decisions // _DECISIONS_PER_LOOK)


if __name__ == "__main__":
    typer.run(main)
