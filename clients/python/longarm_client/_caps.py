"""The rule for `max_share` that the server and the SDKs share."""

from collections.abc import Sequence


def within_caps(probabilities: Sequence[float], caps: Sequence[float]) -> list[float]:
    """Cuts each probability to its cap, and spreads the excess in proportion to the room left.

    Caps that add up to 1 or less cannot all be kept, so they are scaled up to a distribution.
    """
    if (total := sum(caps)) <= 1:
        return [cap / total for cap in caps]
    cut = list(map(min, probabilities, caps))
    excess = sum(whole - kept for whole, kept in zip(probabilities, cut, strict=True))
    part = excess and excess / (total - 1 + excess)
    return [kept + (cap - kept) * part for kept, cap in zip(cut, caps, strict=True)]
