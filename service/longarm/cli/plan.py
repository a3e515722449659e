"""`longarm plan`."""

import math
from typing import Annotated

import typer

from longarm.cli.errors import CommandError
from longarm.cli.terminal import AsJson, print_json, print_table, say
from longarm.common.values import MAX_ARMS
from longarm.experiments.planning import Plan


def plan(
    mean: Annotated[float, typer.Option(help="Today's mean outcome, such as a conversion rate.")],
    difference: Annotated[float, typer.Option(help="By how much one arm is better, in that unit.")],
    deviation: Annotated[
        float | None,
        typer.Option(help="The outcomes' standard deviation. Omit it for yes-or-no outcomes."),
    ] = None,
    arms: Annotated[int, typer.Option(min=2, max=MAX_ARMS, help="How many arms there are.")] = 2,
    per_day: Annotated[int | None, typer.Option(min=1, help="Decisions a day.")] = None,
    holdout: Annotated[
        float | None, typer.Option(help="Plan for a lift over a holdout of this share instead.")
    ] = None,
    epsilon: Annotated[float | None, typer.Option(help="Also plan with this privacy.")] = None,
    low: Annotated[float, typer.Option(help="The lowest outcome.")] = 0,
    high: Annotated[float, typer.Option(help="The highest outcome.")] = 1,
    as_json: AsJson = False,
) -> None:
    """How long will it take? The traffic and the days until a difference shows."""
    if holdout is not None and not 0 < holdout < 1:
        raise CommandError("--holdout: it is a share between 0 and 1, such as 0.1")
    case = Plan(mean, difference, deviation, arms, epsilon, low, high)
    try:
        needed = case.subjects_to_show_a_lift(holdout) if holdout else case.decisions_to_name_it()
    except ValueError as error:
        hint = "" if deviation is not None else "; unless outcomes are yes or no, give --deviation"
        raise CommandError(f"{error}{hint}") from None
    days = {kind: math.ceil(count / per_day) for kind, count in needed.items()} if per_day else None
    if as_json:
        print_json({"decisions": needed, "days": days})
        return

    change = f"{mean:g} to {mean + difference:g}"
    if holdout:
        say(f"To show a lift from {change}, with a holdout of {holdout:.0%}:")
    else:
        say(f"To name the best of {arms} arms, whose means run from {change}, with goal=decide:")
    rows = (
        [kind, f"{count:,}", *([f"{days[kind]:,}"] if days else [])]
        for kind, count in needed.items()
    )
    print_table(
        rows, ["Privacy"], ["Subjects" if holdout else "Decisions", *(["Days"] if days else [])]
    )
    say("About half of all runs take longer. So do heavy tails, and the default goal, earn.")
