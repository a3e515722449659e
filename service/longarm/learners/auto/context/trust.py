"""Whether a part of the context's effect is real, judged by how it predicts new outcomes."""

import math
from dataclasses import dataclass

from longarm.learners.auto.arrays import Array
from longarm.learners.auto.constants import C


@dataclass
class Trust:
    odds: float = 0.0
    """The log odds that the part is real."""

    @property
    def share(self) -> float:
        """The weight of the part in a choice."""
        return 1 / (1 + math.exp(-self.odds)) if self.odds > C.ignored_odds else 0.0

    def weigh(self, part: Array, residuals: Array, noise: float) -> None:
        """Adds the evidence of new outcomes. The residuals are of a prediction that included
        `part`."""
        saved = C.trial_share * float(part @ (2 * residuals + (2 - C.trial_share) * part))
        self.odds = min(max(self.odds + saved / (2 * noise), C.least_odds), C.most_odds)
