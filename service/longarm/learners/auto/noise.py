"""Estimates the radius: the size beyond which a residual is an outlier.

The estimate uses steps, which are the absolute differences between one arm's successive losses. So
it does not depend on any estimate of the means.
"""

from dataclasses import dataclass, field

import numpy as np

from longarm.learners.auto.arrays import TINY, Array, appended, empty
from longarm.learners.auto.constants import C


@dataclass
class NoiseScale:
    radius: float = 0.0
    """About 3.3 standard deviations of Gaussian noise, or two clicks. It is 0 until losses differ.
    """
    reach: float = 0.0
    """A wider radius, which includes common extremes such as timeouts."""
    steps: Array = field(default_factory=empty)
    usual: Array = field(default_factory=empty)
    """Long-run averages of the two quantiles of the steps. They reveal a change of unit."""
    since_step: int = 0
    """The number of outcomes since the last step that was not 0."""
    step_rate: float = 1.0
    """The share of recent outcomes whose step was not 0."""

    @property
    def has_two_values(self) -> bool:
        """Whether all steps have the same size, as with clicks."""
        return bool(len(self.steps) and np.ptp(self.steps) < 1e-6 * self.radius)

    def observe(self, steps: Array, losses: Array, contamination: float) -> bool:
        """Updates the radius, and returns whether the outcomes seem to have a new unit.

        An arm's first loss has the step NaN.
        """
        # Steps of 0 are left out. Otherwise the radius for rare clicks would be 0, and every click
        # would be an outlier.
        steps = steps[steps > 0]
        self.step_rate += (len(steps) - len(losses) * self.step_rate) / max(
            C.step_memory, len(losses)
        )
        self.since_step = 0 if len(steps) else self.since_step + len(losses)
        if not len(steps) and (self.since_step > C.noiseless_after or not self.radius):
            # Without any noise, the differences between the arms set the scale.
            steps = np.diff(np.unique(losses))
        if not len(steps):
            return False
        self.steps = appended(self.steps, steps, C.step_memory)
        # Each false outcome makes two long steps, so the quantiles skip that share. Where most true
        # steps are 0, the false ones can be the majority.
        false = min(2 * contamination / max(self.step_rate, TINY), 1 - C.radius_steps)
        quantiles = (1 - np.array([C.radius_steps, C.reach_steps])) * (1 - false)
        ranks = quantiles * (len(self.steps) - 1)
        sizes = np.maximum(np.sort(self.steps)[np.ceil(ranks).astype(int)], TINY)
        self.radius, self.reach = 2 * float(sizes[0]), float(max(2 * sizes[0], sizes[1]))

        usual = self.usual if len(self.usual) else sizes
        # While there are few steps, one false outcome can set the radius. A smaller fall in the
        # radius then counts as a new unit, so that what was learned under it is dropped.
        is_early = len(self.steps) < C.early_steps
        shrunk = C.early_shrinking * sizes[0] if is_early else C.new_unit * sizes[1]
        is_new = bool(shrunk < usual[0] or sizes[0] > C.new_unit * usual[1])
        self.usual = sizes if is_new else usual * (sizes / usual) ** (len(losses) / C.unit_memory)
        if is_early:
            self.usual[0] = max(self.usual[0], sizes[0])
        return is_new
