"""`longarm report`: prints an experiment's report."""

from itertools import pairwise
from json import dumps
from typing import Annotated, Any

import typer

from longarm.cli.connection import DEFAULT_URL, Name, Url, connect
from longarm.cli.terminal import AsJson, interval_text, print_json, print_table, say, time_text
from longarm.reports.wording import extra_digits, figure, figures, json_text, probability_text

_COUNTS = (
    "decisions",
    "learned",
    "pending",
    "expired",
    "voided",
    "forgotten",
    "imported",
    "deferred",
    "switched",
    "dropped",
)

_EXTRAS = ("missing", "so_far", "clipped", "skipped")

By = Annotated[str | None, typer.Option(help="Also report by this key of `segments`.")]

_LEAST_ESTIMATED_SHARE_SHOWN = 0.01


def report(
    name: Name,
    by: By = None,
    since: Annotated[
        str | None, typer.Option(help="Only decisions made from this date or time on.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(help="Only decisions made before this date or time.")
    ] = None,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Show an experiment's verdict, arms and warnings."""
    with connect(url) as client:
        found: dict[str, Any] = dict(client.report(name, by=by, since=since, until=until))
    if as_json:
        print_json(found)
        return

    if covers := found.get("covers"):
        say(
            f"Of the decisions made from {time_text(covers['since'])} up to "
            f"{time_text(covers['until'])}:"
        )
    say(found["verdict"]["sentence"])
    _print_arms(found, found["objective"])
    _print_percentiles(found["arms"])
    for factor, own in found.get("factors", {}).items():
        say(f"Factor {factor}: {own['verdict']['sentence']}")
        _print_arms(own | {"arms": own["levels"]}, found["objective"], "Level")
    counts = (f"{key} {found[key]:,}" for key in _COUNTS if found.get(key) or key == "decisions")
    say(f"In all: {', '.join(counts)}.")
    if found.get("so_far"):
        say(f"So far, a total of {figure(found['so_far'])} has been reported for the pending ones.")
    _print_cells(found.get("cells"))
    _print_lift(found["lift"])
    _print_positions(found.get("positions", []), found["objective"])
    if shadow := found.get("shadow"):
        say(
            f"In shadow, the learner would have agreed with {shadow['agreement']:.0%} of "
            f"{shadow['decisions']:,} decisions, and with {shadow['recent_agreement']:.0%} lately."
        )
    _print_metrics(found.get("metrics", {}))
    _print_context(found.get("context"), found["objective"])
    if found["noised"]:
        say("This experiment is private, so every figure is an estimate from noised reports.")
    for warning in found["warnings"]:
        say(f"Warning: {warning['message']}")
    for segment in found.get("segments") or ():
        value = "another value" if segment["pooled"] else json_text(segment["value"]) or "missing"
        say(f"Where {by} is {value}: {segment['verdict']['sentence']}")
        _print_arms(segment, found["objective"])
        _print_lift(segment["lift"])
        _print_metrics(segment.get("metrics", {}))


def _print_arms(found: dict[str, Any], objective: str, noun: str = "Arm") -> None:
    extras = [key for key in _EXTRAS if any(arm.get(key) for arm in found["arms"])]
    headings = ["Share", "Decisions", "Learned", f"Mean {objective}", "Estimate (95%)", "Gap (95%)"]
    means = sorted(arm["mean"] for arm in found["arms"] if arm["mean"] is not None)
    digits = extra_digits(pairwise(means))
    rows = (_row(arm, found.get("leader"), extras, digits) for arm in found["arms"])
    print_table(
        rows,
        [noun],
        [*headings, "Chance best", *(key.capitalize().replace("_", " ") for key in extras)],
    )


def _row(arm: dict[str, Any], leader: str | None, extras: list[str], digits: int) -> list[str]:
    return [
        arm["name"] if arm["status"] == "active" else f"{arm['name']} ({arm['status']})",
        f"{arm['share']:.0%}",
        f"{arm['decisions']:,}",
        f"{arm['learned']:,}",
        _mean(arm, digits=digits),
        interval_text(arm["estimate"]),
        "reference" if arm["name"] == leader else interval_text(arm.get("gap")),
        probability_text(arm["chance_best"]) if leader and arm["status"] == "active" else "-",
        *(figure(arm[key]) if key == "so_far" else f"{arm[key]:,}" for key in extras),
    ]


def _print_cells(cells: list[dict[str, Any]] | None) -> None:
    if not cells:
        return
    rows = []
    for cell in cells:
        best = {arm["name"]: arm["chance_best"] for arm in cell["arms"]}.get(cell["leader"])
        settled = {"best_arm": "proven", "no_difference": "tied"}.get(cell["verdict"]["code"])
        values = (one if isinstance(one, str) else dumps(one) for one in cell["context"].values())
        numbers = f"{cell['share']:.0%}", "-" if best is None else probability_text(best)
        rows.append([*values, cell["leader"] or "-", settled or "too early", *numbers])
    print_table(rows, [*cells[0]["context"], "Leader", "Verdict"], ["People", "Chance best"])


def _print_percentiles(arms: list[dict[str, Any]]) -> None:
    """Print the percentiles, unless all outcomes are 0 or 1, for which they would say nothing."""
    known = {arm["name"]: arm["percentiles"].values() for arm in arms if arm.get("percentiles")}
    if any(value not in (0, 1) for values in known.values() for value in values):
        rows = ([name, *map(figure, values)] for name, values in known.items())
        print_table(rows, ["Arm"], ["Median", "95th percentile", "99th"])


def _mean(found: dict[str, Any], key: str = "mean", digits: int = 0) -> str:
    return "-" if found[key] is None else figure(found[key], digits)


def _print_positions(positions: list[dict[str, Any]], objective: str) -> None:
    if rows := [
        [
            *(str(one["position"]), f"{one['learned']:,}", _mean(one), _mean(one, "baseline_mean")),
            "-" if one["attention"] is None else f"{one['attention']:.0%}",
        ]
        for one in positions
    ]:
        print_table(rows, ["Position"], ["Learned", f"Mean {objective}", "Baseline's", "Attention"])


def _print_metrics(metrics: dict[str, dict[str, Any]]) -> None:
    for name, metric in metrics.items():
        say(f"Metric {name}: mean {_mean(metric)}{_limit(metric)}.")
        rows = (
            [arm["name"], f"{arm['learned']:,}", _mean(arm), interval_text(arm["estimate"])]
            for arm in metric["arms"]
        )
        print_table(rows, ["Arm"], ["Values", "Mean", "Estimate (95%)"])
        _print_percentiles(metric["arms"])
        _print_lift(metric["lift"], name)


def _limit(metric: dict[str, Any]) -> str:
    if not (limit := metric.get("limit")):
        return ""
    which = f"the limit on its {limit['quantile']:g} quantile" if limit["quantile"] else "its limit"
    text = f"; {which} is {limit['value']:g}"
    if limit["beyond"] is not None:
        text += f", which {limit['beyond']:.1%} of the requests have passed"
    elif limit["used"] is not None:
        text += f", of which {limit['used']:.0%} is used"
    else:
        return text
    text += f" since {limit['since'][:16].replace('T', ' ')} UTC"
    if limit["estimated"] >= _LEAST_ESTIMATED_SHARE_SHOWN:
        text += f" (estimated for {limit['estimated']:.0%} of the calls)"
    return text


def _print_context(keys: list[dict[str, Any]] | None, objective: str) -> None:
    if rows := [
        [k["key"], f"{k['share']:.0%}", figure(k["gain"])] for k in keys or () if k["gain"]
    ]:
        print_table(rows, ["Context key"], ["Picks it decides", f"Worth in {objective}"])
    elif keys:
        say("No single key of the context clearly changes the learner's picks.")


def _print_lift(lift: dict[str, Any] | None, metric: str | None = None) -> None:
    if lift is None:
        return
    adjusted = ", adjusted for the context" if lift.get("adjusted") else ""
    title = "Lift" if metric is None else f"Lift in {metric}"
    say(f"{title} over the holdout{adjusted}: {interval_text(lift)} per {lift['per']}.")
    if relative := lift["relative"]:
        percents = figures(*(100 * relative[end] for end in ("estimate", "low", "high")))
        say("Relative to the holdout: {}% ({}% to {}%).".format(*percents))
    say(f"In total: {interval_text(lift['total'])}.")
    if recent := lift["recent"]:
        say(f"Since {time_text(recent['since'])}: {interval_text(recent)}.")
