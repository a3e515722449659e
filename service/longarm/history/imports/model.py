"""The rows of an import, and their checks."""

from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field, model_validator

from longarm.common.errors import InvalidRequestError
from longarm.common.values import MAX_BATCH, Context, Name, Number, Strict
from longarm.decisions.schemas import SampleRate
from longarm.experiments.arms import OfferedArms
from longarm.experiments.settings import ExperimentSettings

_ROWS_AT_ONCE = 10 * MAX_BATCH
_MOST_POSITIONS = 100

Probability = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=0, lt=2**53)]


class Learned(Strict):
    """What the learner was told about a decision, besides the row's own fields. Exports have it."""

    in_order: bool = True
    """Whether the rows come in the order of time."""
    outcome: Number | None = None
    """The outcome as it was when the decision settled, if it has changed since."""
    default: Number | None = None
    scale: Number | None = Field(default=None, ge=0)
    pending: Count = 0
    version: Count | None = None
    ranked: bool = False
    swaps: list[Probability] = Field(default=[0.0, 0.0], min_length=2, max_length=2)
    has_slot: bool = False
    taught: bool = True
    """False for a stand-in whose outcome was learned through its subject's own decision."""
    delivery: Count = 0
    """Rows whose feedback arrived between the same two decisions share this number."""
    serial: Count = 0
    """A learner that follows drift takes the rows of one delivery in the order of this number."""
    draw: Count | None = None
    """The sequence number of the decision's request, if it is known."""


class ImportedRow(Strict):
    """One past decision, with its outcome."""

    row: Count
    """Rows are learned in the order of this number, and errors name it."""
    arm: Name
    outcome: Number | None
    """Null for a row that has only metrics."""
    probability: float | None = Field(default=None, gt=0, le=1)
    """The probability with which the arm was drawn, if it is known."""
    context: Context | None = None
    arms: OfferedArms | None = None
    """The candidates. By default, all the arms of the experiment and of the rows that list none."""
    probabilities: list[Probability] | None = None
    """The probability of each of `arms`."""
    metrics: dict[Name, Number] | None = None
    position: int | None = Field(default=None, ge=1, le=_MOST_POSITIONS)
    holdout: bool = False
    shadow: bool = False
    backup: bool = False
    defaulted: bool = False
    learned: Learned | None = None
    sample_rate: SampleRate | None = None
    metric_sample_rates: dict[Name, SampleRate] | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        names = [arm.name for arm in self.arms or ()]
        if names and self.arm not in names:
            raise ValueError("the arm is not among `arms`")
        if probabilities := self.probabilities:
            if len(probabilities) != len(names) or abs(sum(probabilities) - 1) > 0.01:
                raise ValueError("`probabilities` must be one for each of `arms`, and add up to 1")
            if not probabilities[names.index(self.arm)]:
                raise ValueError("the arm that was played cannot have had the probability 0")
        if self.outcome is None and not self.metrics:
            raise ValueError("it has neither an outcome nor metrics")
        return self


class ImportedRows(Strict):
    rows: list[ImportedRow] = Field(max_length=_ROWS_AT_ONCE)


def check_importable(settings: ExperimentSettings) -> None:
    if settings.privacy:
        raise InvalidRequestError("a private experiment takes no imports: they are true outcomes")


def check_rows(rows: Sequence[ImportedRow], settings: ExperimentSettings) -> None:
    names = {arm.name for arm in settings.arms}
    for row in rows:
        if names and not row.arms and row.arm not in names:
            raise InvalidRequestError(f"row {row.row}, arm: the experiment has no {row.arm!r}")
        if _is_outside(row.outcome, bounds := settings.feedback.bounds):
            raise InvalidRequestError(f"row {row.row}, outcome: outside feedback.bounds, {bounds}")
        for name, value in (row.metrics or {}).items():
            if name not in settings.metrics or _is_outside(value, settings.metrics[name].bounds):
                cause = "is outside its bounds" if name in settings.metrics else "is not declared"
                raise InvalidRequestError(f"row {row.row}, metrics: {name!r} {cause}")
        check_probability(row, settings)


def check_probability(row: ImportedRow, settings: ExperimentSettings) -> None:
    if settings.learner.needs_probabilities and not (row.probability or row.probabilities):
        raise InvalidRequestError(
            f"row {row.row}, probability: the learner {settings.learner.kind!r} needs the "
            "probability with which each imported arm was chosen"
        )


def _is_outside(value: float | None, bounds: Sequence[float] | None) -> bool:
    return bool(bounds and value is not None and not bounds[0] <= value <= bounds[1])
