"""`longarm plan`."""

import math
from typing import Annotated

import typer

from longarm.cli.errors import CommandError
from longarm.cli.plan_cells import plan_cells
from longarm.cli.terminal import AsJson, print_json, print_table, say
from longarm.common.values import MAX_ARMS
from longarm.experiments.planning import SampleSizePlan
from longarm.verdict.segments import MOST_VALUES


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
    segments: Annotated[
        int,
        typer.Option(min=1, max=5 * MOST_VALUES, help="Plan for a verdict in so many segments."),
    ] = 1,
    segment_share: Annotated[
        float | None, typer.Option(help="The smallest segment's share. Omit it if all are alike.")
    ] = None,
    epsilon: Annotated[float | None, typer.Option(help="Also plan with this privacy.")] = None,
    cells: Annotated[
        int | None,
        typer.Option(min=1, help="Plan for a private context with so many combinations of values."),
    ] = None,
    days: Annotated[int, typer.Option(min=1, help="With --cells, how long you can wait.")] = 28,
    low: Annotated[float, typer.Option(help="The lowest outcome.")] = 0,
    high: Annotated[float, typer.Option(help="The highest outcome.")] = 1,
    as_json: AsJson = False,
) -> None:
    """How long will it take? The traffic and the days until a difference shows."""
    if cells is not None:
        if epsilon is None or holdout is not None or segments > 1 or segment_share is not None:
            raise CommandError("--cells: it needs --epsilon, and has no holdout or segments")
        plan_cells(epsilon, cells, arms, mean, difference, low, high, per_day, days, as_json)
        return
    if holdout is not None and not 0 < holdout < 1:
        raise CommandError("--holdout: it is a share between 0 and 1, such as 0.1")
    if segment_share is not None and not (segments > 1 and 0.01 <= segment_share <= 1 / segments):
        raise CommandError(
            "--segment-share: it needs --segments, and runs from 0.01 up to an even share"
        )
    case = SampleSizePlan(
        mean, difference, deviation, arms, epsilon, low, high, holdout, segments, segment_share
    )
    try:
        needed, planned, sooner = (
            case.open_ended(),
            case.planned_decisions(),
            case.with_a_planned_end(),
        )
    except ValueError as error:
        hint = "" if deviation is not None else "; unless outcomes are yes or no, give --deviation"
        raise CommandError(f"{error}{hint}") from None

    def in_days(counts: dict[str, int]) -> dict[str, int] | None:
        return {kind: math.ceil(n / per_day) for kind, n in counts.items()} if per_day else None

    if as_json:
        with_an_end = {"planned_decisions": planned, "decisions": sooner, "days": in_days(sooner)}
        print_json({"decisions": needed, "days": in_days(needed), "planned": with_an_end})
        return

    change = f"{mean:g} to {mean + difference:g}"
    where = f" in each of {segments} segments" if segments > 1 else ""
    if holdout:
        say(f"To show a lift from {change}{where}, with a holdout of {holdout:.0%}:")
    else:
        say(
            f"To name the best of {arms} arms{where}, whose means run from {change}, with "
            "goal=decide:"
        )
    rows = (
        [kind, end, f"{count:,}", *([f"{math.ceil(count / per_day):,}"] if per_day else [])]
        for kind in needed
        for end, count in (("none", needed[kind]), (str(planned[kind]), sooner[kind]))
    )
    figures = ["planned_decisions", "Subjects" if holdout else "Decisions"]
    print_table(rows, ["Privacy"], [*figures, *(["Days"] if per_day else [])])
    say("About half of all runs take longer. So do heavy tails, and the default goal, earn.")
    say("With those planned_decisions, four runs in five have their verdict by that end.")
