"""Seeds for statistical tests, all of which one environment variable shifts.

A statistical test asserts something that random draws could break. It has the `statistical`
marker, and takes every seed from `shifted`. `make test-second-seed` runs these tests again with
LONGARM_TEST_SEED=1, so that a test that holds on only one seed is found.
"""

import os

_SHIFT = 1_000_003 * int(os.environ.get("LONGARM_TEST_SEED", 0))


def shifted(seed: int = 0) -> int:
    """Returns `seed` itself unless LONGARM_TEST_SEED is set."""
    return seed + _SHIFT
