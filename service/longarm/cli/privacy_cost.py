"""`longarm privacy-cost`."""

import json
from typing import Annotated

import typer

from longarm.cli.errors import CommandError


def privacy_cost(
    epsilon: Annotated[float, typer.Option(help="The privacy of each report.")],
    mean: Annotated[float, typer.Option(help="Today's mean outcome, such as a conversion rate.")],
    difference: Annotated[float, typer.Option(help="The change to detect, in the same units.")],
    low: Annotated[float, typer.Option(help="The lowest outcome.")] = 0,
    high: Annotated[float, typer.Option(help="The highest outcome.")] = 1,
    deviation: Annotated[
        float | None,
        typer.Option(help="The outcomes' standard deviation. Omit it for yes-or-no outcomes."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """What does this epsilon cost? The traffic needed to detect a difference between two arms."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    from longarm.experiments.privacy_cost import POWER, SIGNIFICANCE, Question, reports_per_arm

    try:
        needed = reports_per_arm(Question(epsilon, low, high, mean, difference, deviation))
    except ValueError as error:
        raise CommandError(str(error)) from None
    if as_json:
        typer.echo(json.dumps({"reports_per_arm": needed}))
        return
    figures = (Column(name, justify="right") for name in ("Reports per arm", "Times as many"))
    table = Table("Privacy", *figures, box=box.SIMPLE_HEAD)
    for name, reports in needed.items():
        table.add_row(name, f"{reports:,}", f"{reports / needed['none']:,.1f}")
    console = Console(highlight=False)
    console.print(f"To tell a mean of {mean:g} from {mean + difference:g} at epsilon {epsilon:g}:")
    console.print(table)
    console.print(f"An even split, tested once at the {SIGNIFICANCE:.0%} level, {POWER:.0%} power.")
