"""The server's half of local privacy: from a noised integer to an unbiased estimate."""

import math
from typing import Literal, Self, TypeVar

from pydantic import Field, model_validator

from longarm.common.errors import InvalidRequestError
from longarm.common.values import Number, Strict
from longarm.learners.base import Floats

Amount = TypeVar("Amount", float, Floats)

STEPS = 1024
"""The Laplace mechanism rounds the range of outcomes to this many steps."""


class Privacy(Strict):
    epsilon: float = Field(ge=0.001, le=100)
    """Each report is ε-differentially private with respect to its outcome."""
    low: Number
    high: Number
    """Clients clamp outcomes to [low, high]."""
    mechanism: Literal["laplace", "one-bit"] = "laplace"

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if not self.width >= 1e-15:
            raise ValueError("`low` must be below `high`")
        return self

    @property
    def width(self) -> float:
        return self.high - self.low

    @property
    def noise_scale(self) -> float:
        """Bounds the root of the second moment of an estimate mapped to [0, 1].

        This is σ of appendix D of the FTPL paper. One bit has less than Laplace noise does.
        """
        return (
            math.sqrt(3) / self.epsilon
            if self.epsilon <= 1
            else math.hypot(1, 2**0.5 / self.epsilon)
        )

    def estimate(self, noised: int) -> float:
        """An unbiased estimate of the outcome. Clamping it to the range would bias it."""
        if self.mechanism == "one-bit":
            if noised not in (0, 1):
                raise InvalidRequestError("noised: the one-bit mechanism sends 0 or 1")
            return self.low + self.width * (noised + (2 * noised - 1) / math.expm1(self.epsilon))
        # Honest noise goes further than this with a chance below 2⁻⁶⁴.
        reach = math.ceil(STEPS * 65 * math.log(2) / self.epsilon)
        if not -reach <= noised <= STEPS + reach:
            raise InvalidRequestError("noised: further out than the Laplace mechanism goes")
        return self.low + self.width * noised / STEPS

    def fraction(self, outcome: Amount) -> Amount:
        """An outcome with the range mapped to [0, 1], as learners see it."""
        return (outcome - self.low) / self.width
