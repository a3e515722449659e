"""Whether a claim was wrong in significantly more than 5% of the runs."""

import math

_ALLOWED = 0.05
_FALSE_ALARMS = 0.0015
"""For each world, so that all of them together raise one about once in twenty times."""


def is_too_often(wrong: int, runs: int) -> bool:
    fewer = (math.comb(runs, n) * _ALLOWED**n * (1 - _ALLOWED) ** (runs - n) for n in range(wrong))
    return 1 - sum(fewer) < _FALSE_ALARMS
