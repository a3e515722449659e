"""`python -m benchmarks.verdict.real_size`"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.verdict.real_size.runs import LONGEST, growthbooks_day, looks
from benchmarks.verdict.real_size.shops import DAYS, WITHOUT_A_WINNER, Shop, upworthy, with_a_winner
from benchmarks.verdict.significance import is_too_often

_PARTS = "speed", "equal", "reversal", "calibration"
_SURE = 0.9


@dataclass
class _Result:
    named_on: float = math.inf
    """The day when the best arm was first named."""
    is_wrong: bool = False
    """Whether any look named a worse arm, or gave a `risk` or a tie's bound that was too small."""
    is_withdrawn: bool = False


def main(
    data: Annotated[Path | None, typer.Option(help="The folder of the public data.")] = None,
    runs: Annotated[int, typer.Option(min=1, help="Of each world.")] = 200,
    only: Annotated[list[str] | None, typer.Option(help=f"One of {', '.join(_PARTS)}.")] = None,
    seed: Annotated[int, typer.Option(help="The first run's.")] = 0,
    quick: Annotated[bool, typer.Option(help="One run of each.")] = False,
) -> None:
    seeds, parts, failed = range(seed, seed + (1 if quick else runs)), only or _PARTS, []
    if "speed" in parts:
        failed += _speed(data, seeds)
    if "equal" in parts:
        failed += _equal(seeds)
    if "reversal" in parts:
        _reversal(seeds)
    if "calibration" in parts and data:
        _best_probabilities(upworthy(data), seeds)
    if failed:
        raise SystemExit(f"Too many wrong claims or withdrawals: {', '.join(failed)}")


def _run(shop: Shop, seed: int, planned: int | None) -> _Result:
    result, means = _Result(), shop.means
    for day, findings in enumerate(looks(shop, seed, planned), 1):
        winner, leader = findings.winner, findings.leader
        is_best = winner is not None and (means < means[int(winner)]).sum() == len(means) - 1
        result.is_withdrawn |= day > result.named_on and not is_best
        result.named_on = min(result.named_on, day if is_best else math.inf)
        result.is_wrong |= winner is not None and not is_best
        if leader and leader.risk is not None:
            result.is_wrong |= means.max() - means[int(leader.arm)] > leader.risk
        if tie := findings.tie:
            own = means[list(map(int, tie.arms))]
            result.is_wrong |= np.abs(own - own[0]).max() > tie.within
    return result


def _speed(data: Path | None, seeds: range) -> list[str]:
    print("| World | A/B test | `decide` | GrowthBook | Planned | Wrong | Withdrawn |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    ratios, failed = [], []
    for name, world in with_a_winner(data).items():
        shops = [(world(seed), seed) for seed in seeds]
        open_ended = [_run(shop, seed, None) for shop, seed in shops]
        planned = [_run(shop, seed, shop.fixed_size) for shop, seed in shops]
        theirs = [growthbooks_day(shop, seed) for shop, seed in shops]
        days = [one.named_on for one in open_ended], theirs, [one.named_on for one in planned]
        ratios.append([np.median(np.minimum(one, LONGEST + 1)) / DAYS for one in days])
        both, size = open_ended + planned, np.median([shop.fixed_size for shop, _ in shops])
        counts = sum(one.is_wrong for one in both), sum(one.is_withdrawn for one in both)
        cells = *(f"{ratio:.2f}" for ratio in ratios[-1]), *(f"{n / len(both):.1%}" for n in counts)
        print(f"| {name} | {size:,.0f} | {' | '.join(cells)} |", flush=True)
        failed += [name] if is_too_often(max(counts), len(both)) else []
    means = " | ".join(f"{ratio:.2f}" for ratio in np.exp(np.log(ratios).mean(axis=0)))
    print(f"| Geometric mean | | {means} | | |\n")
    return failed


def _equal(seeds: range) -> list[str]:
    print("| World | Decisions | Wrong | Wrong, if planned |\n|---|--:|--:|--:|")
    failed = []
    for name, world in WITHOUT_A_WINNER.items():
        size = world(0).fixed_size
        counts = [
            sum(_run(world(seed), seed, end).is_wrong for seed in seeds) for end in (None, size)
        ]
        cells = " | ".join(f"{count / len(seeds):.1%}" for count in counts)
        print(f"| {name} | {4 * size:,} | {cells} |", flush=True)
        failed += [name] if is_too_often(max(counts), len(seeds)) else []
    print()
    return failed


def _reversal(seeds: range) -> None:
    """Swap the arms' rates after twice the A/B test's size, in runs that have a winner by then."""
    print(
        "| Arms that swap | Withdrawn after, in half of the runs | In nine of ten |\n|---|--:|--:|"
    )
    for rates in ([0.03, 0.033], [0.1, 0.15]):
        shop, waits = Shop(rates, swaps_on=2 * DAYS), []
        for seed in seeds:
            named = (one.winner == "1" for one in looks(shop, seed, days=12 * DAYS))
            if [next(named) for _ in range(2 * DAYS)][-1]:
                waits.append(
                    next((day for day, is_named in enumerate(named, 1) if not is_named), math.inf)
                )
        ranks = np.quantile(waits or [math.inf], [0.5, 0.9], method="lower") / DAYS
        print(
            f"| {rates[0]:.1%} and {rates[1]:.1%} | {ranks[0]:.1f} | {ranks[1]:.1f} |", flush=True
        )
    print()


def _best_probabilities(tests: Sequence[Shop], seeds: range) -> None:
    """Each run plays five of the tests at their real sizes, with an even split."""
    every: list[bool] = []
    first: list[bool] = []
    for seed in seeds:
        for at in np.random.default_rng(seed).choice(len(tests), 5).tolist():
            shop = tests[at]
            sure = [
                shop.means[int(one.leader.arm)] == shop.means.max()
                for one in looks(shop, seed, days=DAYS, decides=False)
                if one.leader and one.best_probabilities[one.leader.arm] >= _SURE
            ]
            every, first = every + sure, first + sure[:1]
    for label, found in (("at any look", every), ("at the first look that gave it", first)):
        share = f"{np.mean(found):.1%}" if found else "none"
        print(f"Of {len(found):,} leaders with {_SURE:.0%} or more {label}, {share} were the best.")


if __name__ == "__main__":
    typer.run(main)
