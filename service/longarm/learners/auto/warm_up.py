"""The first few losses fix an origin and a unit, so nothing later depends on the user's own."""

from dataclasses import dataclass, field
from statistics import median_low

_CHANGES = 9
# Far beyond any believable outcome, and small enough to square and sum without overflow.
_FARTHEST = 1e30


@dataclass(frozen=True, slots=True)
class Scaler:
    origin: float
    unit: float

    def measure(self, loss: float) -> float:
        return clip((loss - self.origin) / self.unit, _FARTHEST)


@dataclass(slots=True)
class WarmUp:
    """Only a loss that differs from the one before counts: a run of zeros shows no unit."""

    losses: list[float] = field(default_factory=list)

    def observe(self, loss: float) -> Scaler | None:
        if not self.losses or loss != self.losses[-1]:
            self.losses.append(loss)
        if len(self.losses) <= _CHANGES:
            return None
        steps = (abs(self.losses[i + 1] - self.losses[i]) for i in range(_CHANGES))
        return Scaler(origin=median_low(self.losses[1:]), unit=median_low(steps))


def clip(value: float, radius: float) -> float:
    return radius if value > radius else -radius if value < -radius else value
