"""A file of past choices, as `import` and `evaluate` read it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import typer

from longarm.cli.errors import CommandError
from longarm.common.values import MAX_NUMBER, check_json
from longarm_files import DecimalMark, Row, TableError, read_rows
from longarm_files.display import progress_bar


def _column(help_: str) -> Any:
    return typer.Option(metavar="COLUMN", help=help_)


ARM = _column("The arm that was played.")
Reward = Annotated[str | None, _column("The outcome, if more is better.")]
Loss = Annotated[str | None, _column("The outcome, if less is better.")]
Probability = Annotated[str | None, _column("The chance with which the arm was chosen.")]
Context = Annotated[list[str] | None, _column("A part of the context; repeat for more.")]
Decimal = Annotated[DecimalMark | None, typer.Option(help="The decimal mark, if in doubt.")]


@dataclass(frozen=True)
class Columns:
    arm: str
    objective: Literal["reward", "loss"]
    outcome: str
    probability: str | None
    context: Sequence[str]

    @classmethod
    def from_options(
        cls,
        arm: str,
        reward: str | None,
        loss: str | None,
        probability: str | None,
        context: Sequence[str] = (),
    ) -> Self:
        outcome = reward or loss
        if not outcome or (reward and loss):
            raise CommandError("name the outcome's column with one of --reward and --loss")
        return cls(arm, "reward" if reward else "loss", outcome, probability, context)

    @contextmanager
    def rows(self, path: Path, decimal: DecimalMark | None) -> Iterator[Iterator[Row]]:
        """The file's rows, under a progress bar. A bad one ends the command."""
        names = [self.arm, self.outcome, *filter(None, [self.probability]), *self.context]
        try:
            with progress_bar(path.name) as progress:
                yield read_rows(path, names, decimal=decimal, progress=progress)
        except TableError as error:
            raise CommandError(str(error)) from None

    def outcome_of(self, row: Row) -> float:
        outcome = row.number(self.outcome)
        if abs(outcome) > MAX_NUMBER:
            raise row.error(self.outcome, f"it may be at most {MAX_NUMBER:.0e} in size")
        return outcome

    def probability_of(self, row: Row) -> float:
        assert self.probability
        probability = row.number(self.probability)
        if not 0 < probability <= 1:
            raise row.error(self.probability, f"{probability:g} is not above 0 and at most 1")
        return probability

    def context_of(self, row: Row) -> dict[str, Any]:
        context: dict[str, Any] = {}
        for column in self.context:
            value = row.value(column)
            try:
                check_json(value, depth=2, largest=MAX_NUMBER)
            except ValueError as error:
                raise row.error(column, str(error)) from None
            if column == "context" and isinstance(value, dict):  # as in an export
                context |= value
            elif value is not None:
                context[column] = value
        return context
