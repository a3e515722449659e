"""History from before the experiment, and how a learner is shown it."""

from collections.abc import Iterator, Sequence

from pydantic import Field

from longarm.common.errors import InvalidRequestError
from longarm.common.values import MAX_BATCH, Context, Name, Number, Strict
from longarm.decisions.readers.base import Imported
from longarm.experiments.settings import ExperimentSettings
from longarm.learners.base import Arm, Choice, Offer

_ROWS_AT_ONCE = 10 * MAX_BATCH


class ImportedRow(Strict):
    row: int = Field(ge=0, lt=2**53)
    """Its place in the file. Rows are learned in this order, and errors name it."""
    arm: Name
    outcome: Number
    probability: float | None = Field(default=None, gt=0, le=1)
    context: Context | None = None


class ImportedRows(Strict):
    rows: list[ImportedRow] = Field(max_length=_ROWS_AT_ONCE)


def check_importable(settings: ExperimentSettings) -> None:
    if settings.privacy:
        raise InvalidRequestError("a private experiment takes no imports: they are true outcomes")
    if not settings.arms:
        raise InvalidRequestError("this experiment has no arms of its own to import history for")


def check_rows(rows: Sequence[ImportedRow], settings: ExperimentSettings) -> None:
    names = {arm.name for arm in settings.arms}
    bounds = settings.feedback.bounds
    for row in rows:
        if row.arm not in names:
            raise InvalidRequestError(f"row {row.row}, arm: the experiment has no {row.arm!r}")
        if bounds and not bounds[0] <= row.outcome <= bounds[1]:
            raise InvalidRequestError(f"row {row.row}, outcome: outside feedback.bounds, {bounds}")
        _check_probability(row, settings)


def as_choices(
    rows: Sequence[ImportedRow], arms: Sequence[Arm], settings: ExperimentSettings
) -> Iterator[Imported]:
    """Each row as a choice among all the arms, as a file lists no candidates, with its outcome."""
    count, positions = len(arms), {arm.name: at for at, arm in enumerate(arms)}
    for row in rows:
        _check_probability(row, settings)
        chance = row.probability if row.probability and count > 1 else 1 / count
        probabilities = [(1 - chance) / max(count - 1, 1)] * count
        probabilities[positions[row.arm]] = chance
        offer = Offer(arms, row.context or None)
        yield Imported(Choice(offer, probabilities, positions[row.arm]), row.outcome)


def _check_probability(row: ImportedRow, settings: ExperimentSettings) -> None:
    if row.probability is None and settings.learner.needs_probabilities:
        raise InvalidRequestError(
            f"row {row.row}, probability: the learner {settings.learner.kind!r} needs the "
            "probability with which each imported arm was chosen"
        )
