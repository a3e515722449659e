"""The Python SDK's samplers beside OpenDP's: do they have the same law, and how fast are they?

Run `python -m benchmarks.privacy_samplers`; it needs the `bench` extra. It exits with 1 if a law
differs, which happens by chance in under 1 run in 100,000.
"""

import argparse
import math
import sys
import time
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial

import numpy as np
import opendp.prelude as dp
from scipy import stats

from longarm_client._private.samplers import discrete_laplace, leaves_out

_ALARM = 1e-6
_STEPS = 1024

Sampler = Callable[[], int]


def _pairs() -> Iterator[tuple[str, Sampler, Sampler]]:
    dp.enable_features("contrib")
    integers = dp.atom_domain(T=int), dp.absolute_distance(T=int)
    # At 700 most of the mass is on a few integers, where a mistake at zero would show.
    for epsilon in (0.1, 1, 700):
        ours = partial(discrete_laplace, Fraction(epsilon) / _STEPS)
        theirs = dp.m.make_laplace(*integers, scale=_STEPS / epsilon)
        yield f"laplace, epsilon {epsilon}", ours, partial(theirs, 0)
    response = dp.m.make_randomized_response_bool(math.e / (1 + math.e))
    yield "one-bit, epsilon 1", partial(leaves_out, Fraction(1), 2, 1), partial(response, False)


def _draw(sampler: Sampler, count: int) -> tuple[list[int], float]:
    """The draws, and the microseconds of processor time that each took."""
    start = time.process_time()
    draws = [int(sampler()) for _ in range(count)]
    return draws, (time.process_time() - start) / count * 1e6


def _same_law(first: list[int], second: list[int]) -> float:
    """The p-value of a chi-squared test on up to 20 bins of the pooled draws."""
    pooled = np.array(first + second)
    edges = np.unique(np.quantile(pooled, np.linspace(0.05, 0.95, 19), method="lower"))
    counts = np.array(
        [np.bincount(np.searchsorted(edges, d), minlength=len(edges) + 1) for d in (first, second)]
    )
    return float(stats.chi2_contingency(counts[:, counts.sum(axis=0) > 0]).pvalue)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="2,000 draws each, not 50,000")
    count = 2_000 if parser.parse_args().quick else 50_000
    print(f"{count:,} draws each, one a call\n")
    print("| Sampler | Variance | OpenDP's | Same law, p | µs a draw | OpenDP's |")
    print("|---|---|---|---|---|---|")
    differ = False
    for name, our_sampler, their_sampler in _pairs():
        ours, our_time = _draw(our_sampler, count)
        theirs, their_time = _draw(their_sampler, count)
        p_value = _same_law(ours, theirs)
        differ |= p_value < _ALARM
        variances = f"{np.var(ours):.4g} | {np.var(theirs):.4g}"
        print(f"| {name} | {variances} | {p_value:.2f} | {our_time:.1f} | {their_time:.1f} |")
    sys.exit(differ)


if __name__ == "__main__":
    main()
