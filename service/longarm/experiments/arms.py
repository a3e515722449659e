"""Arms as users write them: a bare name, or an object."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from longarm.common.errors import InvalidFieldError, InvalidRequestError
from longarm.common.values import MAX_ARMS, ArmFeatures, Name, Payload, Strict

ArmStatus = Literal["active", "paused", "retired"]


class OfferedArm(Strict):
    name: Name
    payload: Payload = None
    """Any JSON value. It is handed back whenever this arm is chosen."""
    features: ArmFeatures | None = None
    """An object of named values, or a list of numbers."""
    max_share: float | None = Field(default=None, gt=0, le=1)
    """The largest probability that this arm may get, unless the offered arms leave no choice."""


class ConfiguredArm(OfferedArm):
    status: ArmStatus = "active"
    """Only active arms are played. What was learned about the others is kept."""


class PatchedArm(OfferedArm):
    status: ArmStatus | Literal["removed"] = "active"
    """A removed arm leaves the settings, and frees its place. Its decisions stay in the log."""


def _spell_out(arm: Any) -> Any:
    return {"name": arm} if isinstance(arm, str) else arm


def _distinct(arms: Sequence[OfferedArm]) -> Sequence[OfferedArm]:
    if len({arm.name for arm in arms}) < len(arms):
        [(name, _)] = Counter(arm.name for arm in arms).most_common(1)
        raise ValueError(f"the arm {name!r} is listed more than once")
    return arms


OfferedArms = Annotated[
    list[
        Annotated[OfferedArm, BeforeValidator(_spell_out, json_schema_input_type=Name | OfferedArm)]
    ],
    Field(min_length=1, max_length=MAX_ARMS),
    AfterValidator(_distinct),
]
ConfiguredArms = Annotated[
    list[
        Annotated[
            ConfiguredArm, BeforeValidator(_spell_out, json_schema_input_type=Name | ConfiguredArm)
        ]
    ],
    Field(max_length=MAX_ARMS),
    AfterValidator(_distinct),
]
PatchedArms = Annotated[
    list[
        Annotated[PatchedArm, BeforeValidator(_spell_out, json_schema_input_type=Name | PatchedArm)]
    ],
    Field(max_length=2 * MAX_ARMS),
    AfterValidator(_distinct),
]


def vector_length(arms: Sequence[Any], length: int | None) -> int | None:
    """The common length of the arms' feature vectors. Where `length` is given, it must be that."""
    for arm in arms:
        if isinstance(arm.features, list):
            length = length or len(arm.features)
            if len(arm.features) != length:
                raise InvalidFieldError(
                    ("arms",),
                    f"the arm {arm.name!r} has {len(arm.features)} features, and the vectors of "
                    f"this experiment have {length}: send {length} numbers",
                    kind="vector_length",
                )
    return length


def check_vectors(arms: Sequence[Any], length: int | None) -> None:
    try:
        vector_length(arms, length)
    except InvalidFieldError as error:
        raise InvalidRequestError.because([error.cause]) from None
