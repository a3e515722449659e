"""`longarm plan --cells`: what a private context can show, and whether it will pay."""

import math

from longarm.cli.errors import CommandError
from longarm.cli.terminal import print_json, say
from longarm.experiments.privacy import MOST_CELLS_TIMES_ARMS, MOST_PRIVATE_ARMS
from longarm.experiments.privacy_cost import Question
from longarm.private_context.planning import CellPlan


def plan_cells(
    epsilon: float,
    cells: int,
    arms: int,
    mean: float,
    difference: float,
    low: float,
    high: float,
    per_day: int | None,
    days: int,
    as_json: bool,
) -> None:
    """A device rounds its outcome to a bit, so the outcomes' own deviation does not matter."""
    try:
        Question(epsilon, low, high, mean, difference)
    except ValueError as error:
        raise CommandError(str(error)) from None
    if cells * arms > MOST_CELLS_TIMES_ARMS or arms > MOST_PRIVATE_ARMS:
        raise CommandError(
            f"--cells: {cells:,} cells times {arms:,} arms make {cells * arms:,}; that may be "
            f"{MOST_CELLS_TIMES_ARMS} at most, with up to {MOST_PRIVATE_ARMS} arms"
        )
    width = high - low
    plan = CellPlan(epsilon, cells, arms, (mean + difference / 2 - low) / width)
    gap, traffic = abs(difference) / width, per_day and per_day * days
    needed = round(_rounded(plan.decisions_to_decide(gap)))
    to_pay = round(_rounded(plan.decisions_to_pay(gap)))
    smallest_gap = plan.smallest_gap(traffic) if traffic else None
    smallest = smallest_gap and _rounded(smallest_gap * width)
    days_needed, pays = per_day and math.ceil(needed / per_day), traffic and traffic >= to_pay
    if as_json:
        found = {"decisions": needed, "days": days_needed, "decisions_to_pay": to_pay, "pays": pays}
        print_json(found | {"smallest_difference": smallest})
        return

    say(
        f"With epsilon {epsilon:g}, {cells} equally large cells and {arms} arms, where in each "
        f"cell one arm has {mean + difference:g} against {mean:g}:"
    )
    in_days = f", or {days_needed:,} day{'s' * (days_needed != 1)}" if days_needed else ""
    say(f"With goal=decide, half of the cells have a verdict after {needed:,} decisions{in_days}.")
    if traffic:
        shown = f"a difference of {smallest:g} or more" if smallest else "no difference"
        say(f"In {days} days, {traffic:,} decisions can show {shown}.")
    if pays is False:
        say(
            f"The context will not pay: it takes about {to_pay:,} decisions to earn clearly more "
            "than the best single arm. Declare fewer values, use fewer arms, raise epsilon, or "
            "leave the context out."
        )
    else:
        say(f"The context pays from about {to_pay:,} decisions on.")


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")
