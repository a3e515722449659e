"""Whether a claim was wrong in significantly more than 5% of the runs."""

import math

_ALLOWED = 0.05
_FALSE_ALARMS = 0.0015
"""The false-alarm rate for one world. Over all 34 worlds it comes to about 5%."""


def is_too_often(wrong: int, runs: int) -> bool:
    fewer = (math.comb(runs, n) * _ALLOWED**n * (1 - _ALLOWED) ** (runs - n) for n in range(wrong))
    return 1 - sum(fewer) < _FALSE_ALARMS
