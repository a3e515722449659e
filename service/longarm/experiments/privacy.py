"""The server's half of local privacy: from a noised integer to an unbiased estimate."""

import math
from typing import Annotated, Any, Literal, Self, TypeVar

from msgspec import json
from pydantic import AfterValidator, Field, model_validator

from longarm.common.arrays import Floats
from longarm.common.errors import InvalidFieldError, InvalidRequestError
from longarm.common.values import LONGEST_NAME, MAX_NUMBER, Name, Number, Strict, check_json
from longarm.experiments.traits import Traits

Amount = TypeVar("Amount", float, Floats)

STEPS = 1024
"""The Laplace mechanism rounds the range of outcomes to this many steps."""
MOST_CELLS_TIMES_ARMS = 512
MOST_PRIVATE_ARMS = 16
"""With a private context, sums are kept for each pair of arms in each cell."""
_MOST_KEYS = 8

CONTEXT_IS_PRIVATE = (
    "this experiment's context is private, so devices decide and report by themselves; use a "
    "PrivateClient that has the same `context`"
)


def _check_values(values: list[Any]) -> list[Any]:
    for value in check_json(values, depth=0, largest=MAX_NUMBER):
        if isinstance(value, float | list | dict) or len(str(value)) > LONGEST_NAME:
            raise ValueError(
                f"each value must be a text of up to {LONGEST_NAME} characters, an integer, true, "
                'false or null; give a range of numbers a name, such as "18-29"'
            )
    if len(set(map(json.encode, values))) < len(values):
        raise ValueError("a value is listed more than once")
    return values


_DeclaredValues = Annotated[
    list[
        Annotated[Any, Field(json_schema_extra={"type": ["string", "integer", "boolean", "null"]})]
    ],
    Field(min_length=1, max_length=MOST_CELLS_TIMES_ARMS),
    AfterValidator(_check_values),
]
_DeclaredContext = Annotated[
    dict[Name, _DeclaredValues], Field(min_length=1, max_length=_MOST_KEYS)
]


class Privacy(Strict):
    epsilon: Annotated[float, Field(ge=0.001, le=100), Traits(hint="Smaller is more private.")]
    """Each report is ε-differentially private with respect to its outcome, and with `context`
    with respect to its context and its arm too."""
    low: Annotated[Number, Traits("Lowest outcome")]
    high: Annotated[Number, Traits("Highest outcome")]
    """Clients clamp outcomes to [low, high]."""
    mechanism: Literal["laplace", "one-bit", "subset-selection"] = "laplace"
    """With `context` it is `subset-selection`, and may be left out."""
    context: Annotated[
        _DeclaredContext | None,
        Traits(
            "Keys of the context",
            hint="One key a line, with every value that it may have, such as `age: young, old`.",
        ),
    ] = Field(default=None, exclude_if=lambda value: value is None)
    """Each key of the context, with all the values that it may have. Devices then pick their own
    arms, and send neither the context, the arm nor the subject."""

    @model_validator(mode="before")
    @classmethod
    def _imply_mechanism(cls, given: Any) -> Any:
        has_context = isinstance(given, dict) and given.get("context") is not None
        return {"mechanism": "subset-selection"} | given if has_context else given

    @model_validator(mode="after")
    def _mechanism_suits(self) -> Self:
        if self.context and self.mechanism != "subset-selection":
            raise ValueError(
                "with `context`, leave `mechanism` out: only subset selection hides it"
            )
        if self.mechanism == "subset-selection" and not self.context:
            raise ValueError("the mechanism subset-selection needs a `context`")
        return self

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if not self.width >= 1e-15:
            raise InvalidFieldError(("low",), "`low` must be below `high`")
        return self

    @property
    def width(self) -> float:
        return self.high - self.low

    @property
    def cells(self) -> int:
        """How many combinations the values of `context` have."""
        return math.prod(map(len, (self.context or {}).values()))

    @property
    def most_arms(self) -> int:
        return min(MOST_CELLS_TIMES_ARMS // self.cells, MOST_PRIVATE_ARMS)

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
        if self.context:
            raise InvalidRequestError(CONTEXT_IS_PRIVATE)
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
