"""One arm's ordinary outcomes: a running mean of clipped residuals, measured from the level."""

import math
from dataclasses import dataclass

from longarm.learners.auto.noise import Noise
from longarm.learners.auto.shifts import beyond_chance

_OWN_DEVIATIONS = 2.5
_RECENT = 12
_SHORTEST_MEMORY = 200


@dataclass(slots=True)
class ClippedMean:
    mean: float
    variance: float
    count: float = 0.0
    recent: float = 0.0
    """A moving average of the last few residuals, which stays near 0 unless the arm changes."""
    recent_step: float = 0.0
    """A moving average of the distance between successive residuals."""
    last_loss: float = 0.0
    last_residual: float = 0.0

    def radius(self, noise: Noise, context_variance: float) -> float:
        """Wider than the common radius for a noisy arm, or in an unfamiliar context."""
        return max(noise.radius, _OWN_DEVIATIONS * math.sqrt(self.variance + context_variance))

    def observe(self, clipped: float, kept: float) -> None:
        """`kept` moves the mean: it is the clipped residual, or 0 for a likely lie."""
        self.count += 1
        self.mean += kept / self.count
        memory = min(self.count + 6, _SHORTEST_MEMORY + self.count / 8)
        self.variance += (clipped * clipped - self.variance) / memory
        self.recent += (clipped - self.recent) / _RECENT

    def observe_step(self, step: float) -> None:
        self.recent_step += (step - self.recent_step) / min(self.count, _RECENT)

    def has_quietened(self, noise: Noise) -> bool:
        """Its variance, and so the errors in its mean, date from a far noisier time."""
        deviation = math.sqrt(self.variance)
        return self.count > _RECENT and deviation > max(noise.radius, 12 * self.recent_step)

    def has_jumped(self, noise: Noise, radius: float) -> bool:
        variance = max(self.variance, noise.variance)
        return abs(self.recent) > beyond_chance(_RECENT, variance, radius)

    def start_again(self, residual: float, noise: Noise) -> None:
        """Move by the smaller of the last two residuals, as the other may be an outlier."""
        self.mean += min(residual, self.last_residual, key=abs)
        self.variance = max(noise.variance, self.recent_step**2)
        self.count, self.recent = 1.0, 0.0

    def forget(self, doubt: float) -> None:
        self.count /= 1 + doubt * self.count

    def noise_variance(self, noise: Noise) -> float:
        """An arm with no click yet is not free of noise: allow for half an unseen large one."""
        unseen = 0.5 * noise.radius * noise.radius / self.count
        return max(self.variance, min(noise.variance, self.variance + unseen))

    def may_have_recovered(self, noise: Noise) -> bool:
        """Its last outcome was far better than usual, as when an outage ends."""
        return self.last_residual < -2 * self.radius(noise, 0.0)

    def promise(self, noise_variance: float) -> float:
        """Extra variance after surprisingly good outcomes, so that a rising arm is tried more."""
        by_chance = 4 * noise_variance / (2 * _RECENT)
        return max(0.0, self.recent * self.recent - by_chance) if self.recent < 0 else 0.0
