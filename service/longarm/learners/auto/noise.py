"""How large an ordinary residual is. Beyond the radius, one is an outlier.

It goes by the steps between an arm's successive losses, so it needs no mean and no model.
"""

from dataclasses import dataclass, field

import numpy as np

from longarm.learners.auto.arrays import TINY, Array, appended, empty
from longarm.learners.auto.constants import C


@dataclass
class NoiseScale:
    radius: float = 0.0
    """3.3 standard deviations of Gaussian noise, or twice a click. 0 until outcomes differ."""
    reach: float = 0.0
    """At least the radius. It takes in common extremes, such as timeouts."""
    steps: Array = field(default_factory=empty)
    usual: Array = field(default_factory=empty)
    """The two quantiles of the steps, as they have long been."""
    since_step: int = 0
    step_rate: float = 1.0

    @property
    def has_two_values(self) -> bool:
        """All steps are alike, as those of clicks are."""
        return bool(len(self.steps) and np.ptp(self.steps) < 1e-6 * self.radius)

    def observe(self, steps: Array, losses: Array, contamination: float) -> bool:
        """`steps` are NaN for an arm's first loss. Tells whether the unit has changed."""
        # A loss that equals the last makes no step. Otherwise rare clicks would be outliers.
        steps = steps[steps > 0]
        self.step_rate += (len(steps) - len(losses) * self.step_rate) / max(
            C.step_memory, len(losses)
        )
        self.since_step = 0 if len(steps) else self.since_step + len(losses)
        if not len(steps) and (self.since_step > C.noiseless_after or not self.radius):
            steps = np.diff(np.unique(losses))  # With no noise, only arms differ.
        if not len(steps):
            return False
        self.steps = appended(self.steps, steps, C.step_memory)
        # Each false report makes two long steps. Where true steps are few, those may be most.
        false = min(2 * contamination / max(self.step_rate, TINY), 1 - C.radius_steps)
        quantiles = (1 - np.array([C.radius_steps, C.reach_steps])) * (1 - false)
        ranks = quantiles * (len(self.steps) - 1)
        sizes = np.maximum(np.sort(self.steps)[np.ceil(ranks).astype(int)], TINY)
        self.radius, self.reach = 2 * float(sizes[0]), float(max(2 * sizes[0], sizes[1]))

        usual = self.usual if len(self.usual) else sizes
        # Among few steps, one false report can set the radius and spoil what is learned meanwhile.
        is_early = len(self.steps) < C.early_steps
        shrunk = C.early_shrinking * sizes[0] if is_early else C.new_unit * sizes[1]
        is_new = bool(shrunk < usual[0] or sizes[0] > C.new_unit * usual[1])
        self.usual = sizes if is_new else usual * (sizes / usual) ** (len(losses) / C.unit_memory)
        if is_early:
            self.usual[0] = max(self.usual[0], sizes[0])
        return is_new
