"""`longarm report`."""

from typing import Any

from longarm.cli.connection import DEFAULT_URL, Name, Url, connect
from longarm.cli.terminal import AsJson, interval_text, print_json, print_table, say
from longarm.reports.verdict import figure

_COUNTS = (
    "decisions",
    "learned",
    "pending",
    "expired",
    "voided",
    "forgotten",
    "imported",
    "deferred",
)


def report(name: Name, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Show an experiment's verdict, arms and warnings."""
    with connect(url) as client:
        found = client.report(name)
    if as_json:
        print_json(found)
        return

    say(found["verdict"]["sentence"])
    treatments = [key for key in ("clipped", "skipped") if any(arm[key] for arm in found["arms"])]
    headings = ["Share", "Decisions", "Learned", f"Mean {found['objective']}", "Estimate (95%)"]
    rows = (_row(arm, treatments) for arm in found["arms"])
    print_table(rows, ["Arm"], [*headings, *map(str.capitalize, treatments)])
    counts = (f"{key} {found[key]:,}" for key in _COUNTS if found[key] or key == "decisions")
    say(f"In all: {', '.join(counts)}.")
    if found["lift"]:
        say(f"Lift over the holdout: {interval_text(found['lift'])}.")
    if found["noised"]:
        say("This experiment is private, so every figure is an estimate from noised reports.")
    for warning in found["warnings"]:
        say(f"Warning: {warning['message']}")


def _row(arm: dict[str, Any], treatments: list[str]) -> list[str]:
    return [
        arm["name"] if arm["status"] == "active" else f"{arm['name']} ({arm['status']})",
        f"{arm['share']:.0%}",
        f"{arm['decisions']:,}",
        f"{arm['learned']:,}",
        "-" if arm["mean"] is None else figure(arm["mean"]),
        interval_text(arm["estimate"]),
        *(f"{arm[key]:,}" for key in treatments),
    ]
