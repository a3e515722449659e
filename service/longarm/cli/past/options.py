"""The options that name a file's columns."""

from typing import Annotated, Any

import typer


def _column(help_: str) -> Any:
    return typer.Option(metavar="COLUMN", help=help_)


Arm = Annotated[str | None, _column("The arm that was played.")]
Reward = Annotated[str | None, _column("The outcome, if more is better.")]
Loss = Annotated[str | None, _column("The outcome, if less is better.")]
Probability = Annotated[str | None, _column("The chance that the arm had; or a number, as 0.5.")]
Context = Annotated[list[str] | None, _column("A part of the context; repeat for more.")]
