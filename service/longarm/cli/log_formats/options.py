"""The options that name a file's columns."""

from typing import Annotated, Any

import typer


def column_option(help_: str) -> Any:
    return typer.Option(metavar="COLUMN", help=help_)


ArmColumn = Annotated[str | None, column_option("The arm that was played.")]
RewardColumn = Annotated[str | None, column_option("The outcome, if more is better.")]
LossColumn = Annotated[str | None, column_option("The outcome, if less is better.")]
ProbabilityColumn = Annotated[
    str | None,
    column_option(
        "The probability with which the arm was drawn; or one for all rows, such as 1/3."
    ),
]
ContextColumns = Annotated[
    list[str] | None, column_option("A column to send as context; repeat for more.")
]
