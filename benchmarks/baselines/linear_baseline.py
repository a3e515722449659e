"""What the heavy-tailed linear baselines are told, and what they derive from it."""

from dataclasses import dataclass

from longarm.learners.linear import LinearLearner


@dataclass(frozen=True, slots=True)
class LinearProblem:
    """What Hvt-UCB is told. Features and coefficients have norm at most 1: L = S = 1."""

    horizon: int
    moment: float
    scale: float
    exploration: float = 1.0

    @property
    def failure_probability(self) -> float:
        """δ."""
        return 1 / (8 * self.horizon)

    @property
    def growth(self) -> float:
        """q = (1 − ε)/(2p), where p = 1 + ε is the moment."""
        return (2 - self.moment) / (2 * self.moment)


class LinearBaseline(LinearLearner):
    def __init__(self, problem: LinearProblem) -> None:
        super().__init__(problem.exploration, max_feature_norm=1.0)
        self._problem = problem

    def _ridge(self, dimension: int) -> float:
        return 1.0
