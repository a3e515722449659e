"""Which outcomes are too extreme to believe, where a share of the reports may be lies."""

from collections.abc import Sequence

import numpy as np

REMEMBERED = 1_000

_REACH = 3


def fences(recent: Sequence[float], contamination: float) -> tuple[float, float]:
    """Tukey's far fences, about a central range that twice as many lies could not widen."""
    tail = min(2 * contamination, 0.25)
    low, middle, high = np.quantile(recent, [tail, 0.5, 1 - tail], method="nearest")
    # Where purchases are rarer than that, the range is one point, and a modest one sets the scale.
    others = np.abs([outcome - middle for outcome in recent if outcome != middle] or [0.0])
    reach = _REACH * max(high - low, 2 * np.quantile(others, 0.25, method="lower"))
    return float(low - reach), float(high + reach)
