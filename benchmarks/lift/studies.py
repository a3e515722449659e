"""Each study yields the rows of a table, its headings first."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product

import numpy as np

from benchmarks.lift.runs import lifts, misses, reports
from benchmarks.lift.shop import Shop
from longarm.statistics.intervals import Interval

Table = Iterator[Sequence[str]]

_LOOKS = 20
_SHOPS = (Shop(), Shop(sigma=2), Shop(conversion=0.01))
_SHARES = (0.1, 0.5)
_UNIFORM_WITH_HOLDOUT = {"learner": {"kind": "uniform"}, "holdout": {"arm": "a", "share": 0.1}}


def false_alarms(runs: int, visits: int) -> int:
    """How many runs with identical arms ever show a lift that excludes 0."""

    def alarms(seed: int) -> bool:
        traffic = Shop().visits(visits, np.random.default_rng(seed))
        looks = reports(traffic, {"a": 1, "b": 1}, visits // _LOOKS, seed, **_UNIFORM_WITH_HOLDOUT)
        return any(misses(look.lift, 0) for look in looks)

    return sum(map(alarms, range(runs)))


def tails(runs: int) -> Table:
    """Runs whose lift ever misses the truth, in 80 looks from 100 to a million subjects."""
    yield "Revenue", "Holdout", "No lift", "A lift of 30%", "The same, from 100 orders on"
    looks = np.geomspace(100, 1e6, 80).astype(int).tolist()

    def missed(shop: Shop, share: float, lift: float) -> np.ndarray:
        seen = (lifts(shop, share, lift, looks, seed) for seed in range(runs))
        return np.array([[misses(look, lift * shop.conversion) for look in run] for run in seen])

    for shop, share in product((*_SHOPS, Shop(sigma=3)), _SHARES):
        without, with_lift = missed(shop, share, 0), missed(shop, share, 0.3)
        late = with_lift[:, np.multiply(looks, shop.conversion) >= 100]
        shares = (f"{each.any(axis=1).mean():.1%}" for each in (without, with_lift, late))
        yield str(shop), f"{share:.0%}", *shares


def traffic(runs: int, whole_runs: int) -> Table:
    """Subjects until a true lift of 30% is shown to be above 0, with a look every 5% of growth."""
    yield "Revenue", "Holdout", "Half of the runs", "Four runs in five"
    looks = np.geomspace(1e3, 2e7, 204).astype(int).tolist()
    for shop, share in product(_SHOPS, _SHARES):
        needed = [_first_found(looks, lifts(shop, share, 0.3, looks, seed)) for seed in range(runs)]
        yield str(shop), f"{share:.0%}", *_quantiles(needed)

    def whole_run(seed: int) -> float:
        # An even split between these arms is 30% better than the first alone.
        visits = list(Shop().visits(600_000, np.random.default_rng(seed)))
        looks = reports(visits, {"a": 1, "b": 1.6}, 4_000, seed, **_UNIFORM_WITH_HOLDOUT)
        count = _first_found(range(4_000, len(visits) + 1, 4_000), (look.lift for look in looks))
        return count if math.isinf(count) else len(dict(visits[: int(count)]))

    if whole_runs:
        label = f"{Shop()}; {whole_runs} runs through `Experiment`"
        yield label, "10%", *_quantiles([whole_run(seed) for seed in range(whole_runs)])


def arms(runs: int, decisions: int) -> Table:
    """Arms worth 1, 1 and 1.2 under `thompson`: how often an interval misses its arm's mean."""
    yield "Outcomes", "Arms ever missed", "Missed at the end", "Wrong best arm, ever"
    shop = Shop()
    kinds: dict[str, Callable[[np.random.Generator], np.ndarray]] = {
        "normal": lambda rng: rng.normal(1, 3, decisions),
        "log-normal, σ = 1": lambda rng: rng.lognormal(-0.5, 1, decisions),
        str(shop): lambda rng: (
            rng.lognormal(-0.5, 1, decisions)
            * rng.binomial(1, shop.conversion, decisions)
            / shop.conversion
        ),
    }
    worths = {"a": 1.0, "b": 1.0, "c": 1.2}
    for kind, draw in kinds.items():
        ever = at_end = wrong = 0
        for seed in range(runs):
            visits = (("anyone", x) for x in draw(np.random.default_rng(seed)).tolist())
            learner = {"kind": "thompson"}
            looks = list(reports(visits, worths, decisions // _LOOKS, seed, learner=learner))
            missed = np.array([[misses(a.estimate, worths[a.name]) for a in r.arms] for r in looks])
            ever, at_end = ever + missed.any(axis=0).sum(), at_end + missed[-1].sum()
            verdicts = (look.verdict for look in looks if look.verdict.code == "best_arm")
            wrong += any("“c”" not in verdict.sentence for verdict in verdicts)
        shares = (ever / len(worths) / runs, at_end / len(worths) / runs, wrong / runs)
        yield kind, *(f"{share:.1%}" for share in shares)


def _first_found(looks: Iterable[int], intervals: Iterable[Interval | None]) -> float:
    found = (at for at, lift in zip(looks, intervals, strict=True) if lift and lift.low > 0)
    return next(found, math.inf)


def _quantiles(needed: Sequence[float]) -> list[str]:
    return [f"{round(x, -3):,.0f}" for x in np.quantile(needed, [0.5, 0.8], method="higher")]
