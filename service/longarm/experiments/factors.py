"""Factors: the parts of a page, or a number in a range. Every combination of levels is an arm."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import product
from math import prod
from typing import Annotated, Any, Literal, Self
from zlib import crc32

from pydantic import (
    AfterValidator,
    Discriminator,
    Field,
    PlainValidator,
    Tag,
    model_validator,
)

from longarm.common.values import (
    LONGEST_NAME,
    MAX_ARMS,
    MAX_NUMBER,
    Name,
    Number,
    Strict,
    check_json,
)
from longarm.experiments.arms import ConfiguredArm

MAX_FACTORS = 10

LevelScalar = str | bool | int | float


def _checked_value(value: Any) -> LevelScalar:
    if not isinstance(value, LevelScalar) or not 0 < len(str(value)) <= LONGEST_NAME:
        raise ValueError(f"a level is a number, a boolean, or 1 to {LONGEST_NAME} characters")
    check_json(value, 0, MAX_NUMBER)
    return int(value) if isinstance(value, float) and value.is_integer() else value


LevelValue = Annotated[
    LevelScalar, PlainValidator(_checked_value, json_schema_input_type=LevelScalar)
]


def level_name(value: LevelScalar) -> str:
    """A level as text, as it appears in the names of arms and in the report."""
    return value if isinstance(value, str) else json.dumps(value)


class Level(Strict):
    """One level of a factor."""

    name: LevelValue
    """The level's value, as it appears in the payload."""
    status: Literal["active", "paused"] = "active"
    """No combination with a paused level is played. What was learned about it is kept."""


class Range(Strict):
    """The numbers from `low` to `high`, both included."""

    low: Number
    high: Number
    step: Number = Field(gt=0)

    @model_validator(mode="after")
    def _ends_on_a_step(self) -> Self:
        if self.high < self.low:
            raise ValueError("`low` may not be above `high`")
        # Steps such as a third have no exact decimal, so they may miss by a rounding error.
        if abs(self._steps() - round(self._steps())) > Decimal("1e-6"):
            raise ValueError("`high` must be a whole number of steps above `low`")
        return self

    def count(self) -> int:
        return round(self._steps()) + 1

    def values(self) -> list[LevelScalar]:
        """The levels, computed in decimal arithmetic so that three steps of 0.1 make 0.3."""
        low, step = Decimal(repr(self.low)), Decimal(repr(self.step))
        below_high = (float(low + step * count) for count in range(self.count() - 1))
        return list(map(_checked_value, [*below_high, self.high]))

    def _steps(self) -> Decimal:
        return (Decimal(repr(self.high)) - Decimal(repr(self.low))) / Decimal(repr(self.step))


def _is_object(value: Any) -> str:
    return "object" if isinstance(value, dict | Strict) else "plain"


BY_SHAPE = Discriminator(_is_object)
"""Picks a union's member by the input's shape, so that an error speaks only of that member."""

_ListedLevel = Annotated[
    Annotated[LevelValue, Tag("plain")] | Annotated[Level, Tag("object")], BY_SHAPE
]
Factor = Annotated[
    Annotated[list[_ListedLevel], Field(min_length=1), Tag("plain")]
    | Annotated[Range, Tag("object")],
    BY_SHAPE,
]


def size(factor: Factor) -> int:
    return factor.count() if isinstance(factor, Range) else len(factor)


def levels(factor: Factor) -> dict[str, Level]:
    """A factor's levels in order, keyed by `level_name`."""
    entries = factor.values() if isinstance(factor, Range) else factor
    spelled = (one if isinstance(one, Level) else Level(name=one) for one in entries)
    return {level_name(level.name): level for level in spelled}


def check_count(counts: Sequence[int]) -> None:
    if (total := prod(counts)) > MAX_ARMS:
        raise ValueError(
            f"{' × '.join(f'{count:,}' for count in counts)} levels make {total:,} combinations, "
            f"and an experiment has at most {MAX_ARMS:,} arms; use fewer levels or a larger step"
        )


def check(factors: dict[str, Factor]) -> dict[str, Factor]:
    check_count(list(map(size, factors.values())))
    for name, factor in factors.items():
        found = levels(factor).values()
        if len(found) < size(factor):
            raise ValueError(f"{name!r} has a level more than once")
        if all(level.status != "active" for level in found):
            raise ValueError(f"{name!r} needs at least one active level")
    return factors


Factors = Annotated[dict[Name, Factor], Field(max_length=MAX_FACTORS), AfterValidator(check)]


def combinations(factors: Mapping[str, Factor]) -> list[ConfiguredArm]:
    """An arm for each combination. Its levels are its payload and features, and can pause it."""
    arms = []
    for chosen in product(*(levels(factor).values() for factor in factors.values())):
        values = {name: level.name for name, level in zip(factors, chosen, strict=True)}
        is_active = all(level.status == "active" for level in chosen)
        arms.append(
            ConfiguredArm.model_construct(
                {"name"},
                name=_arm_name(values),
                payload=values,
                features=values,
                status="active" if is_active else "paused",
            )
        )
    return arms


def arms_of(factors: Mapping[str, Factor], given: Sequence[ConfiguredArm]) -> list[ConfiguredArm]:
    """All the combinations, with any status or `max_share` that the `given` arms set."""
    listed = combinations(factors)
    arms = {arm.name: arm for arm in listed}
    if len(arms) < len(listed):
        [(name, _)] = Counter(arm.name for arm in listed).most_common(1)
        raise ValueError(f"two combinations of `factors` would both be named {name!r}")
    for arm in given:
        if (own := arms.get(arm.name)) is None:
            raise ValueError(
                f"with `factors`, the arms are the combinations of the levels, such as "
                f"{listed[0].name!r}, and {arm.name!r} is not one; add a level instead"
            )
        if any(one not in (None, own.payload) for one in (arm.payload, arm.features)):
            raise ValueError(f"the payload and the features of {arm.name!r} are its levels")
        chosen = arm.model_dump(include={"status", "max_share"}, exclude_unset=True)
        if arm.status == "active" != own.status:  # One of its levels is paused.
            chosen.pop("status", None)
        arms[arm.name] = own.model_copy(update=chosen)
    return list(arms.values())


def _arm_name(values: Mapping[str, LevelScalar]) -> str:
    name = ",".join(f"{factor}={level_name(value)}" for factor, value in values.items())
    if len(name) <= LONGEST_NAME:
        return name
    digest = f"…{crc32(name.encode()):08x}"
    return name[: LONGEST_NAME - len(digest)] + digest
