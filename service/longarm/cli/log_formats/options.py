"""The options that name a file's columns."""

from typing import Annotated, Any

import typer


def column_option(help_: str) -> Any:
    return typer.Option(metavar="COLUMN", help=help_)


ArmColumn = Annotated[str | None, column_option("The arm that was played.")]
RewardColumn = Annotated[str | None, column_option("The outcome, if more is better.")]
LossColumn = Annotated[str | None, column_option("The outcome, if less is better.")]
ProbabilityColumn = Annotated[
    str | None, column_option("The chance that the arm had; or a number, as 1/3.")
]
ContextColumns = Annotated[
    list[str] | None, column_option("A part of the context; repeat for more.")
]
