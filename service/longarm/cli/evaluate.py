"""`longarm evaluate`."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from longarm.cli.columns import ARM, Columns, Decimal, Loss, Probability, Reward
from longarm.cli.connection import DEFAULT_URL, Url, connect
from longarm.cli.errors import CommandError
from longarm.cli.terminal import AsJson, interval_text, print_json, print_table, say
from longarm.cli.waiting import download_log
from longarm.common.values import MAX_ARMS
from longarm.reports.wording import figure
from longarm.statistics.off_policy import ArmValue, Evaluation, Evaluator
from longarm_files import DecimalMark


def evaluate(
    source: Annotated[str, typer.Argument(help="An experiment, or a file whose columns you name.")],
    arm: Annotated[str | None, ARM] = None,
    reward: Reward = None,
    loss: Loss = None,
    probability: Probability = None,
    decimal: Decimal = None,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Estimate what each arm would have earned, had it been played every time."""
    evaluator = Evaluator()
    if arm and probability:
        columns = Columns.from_options(arm, reward, loss, probability)
        objective = _read_file(evaluator, Path(source), columns, decimal)
    elif any((arm, reward, loss, probability, decimal)) or _names_a_file(source):
        raise CommandError("to evaluate a file, give --arm, --probability, and --reward or --loss")
    else:
        objective = _read_log(evaluator, url, source)
    evaluation = evaluator.evaluation()
    if as_json:
        print_json({"objective": objective} | evaluation.model_dump())
    else:
        _print(evaluation, objective)


def _names_a_file(source: str) -> bool:
    return bool(Path(source).suffix) and Path(source).is_file()


def _read_file(
    evaluator: Evaluator, path: Path, columns: Columns, decimal: DecimalMark | None
) -> str:
    arms = set()
    with columns.rows(path, decimal) as rows:
        for row in rows:
            arms.add(arm := row.text(columns.arm))
            if len(arms) > MAX_ARMS:
                raise row.error(columns.arm, f"it has over {MAX_ARMS:,} different arms")
            evaluator.add(arm, columns.outcome_of(row), columns.probability_of(row))
    return columns.objective


def _read_log(evaluator: Evaluator, url: str, name: str) -> str:
    with connect(url) as client, download_log(client, name, "jsonl") as pieces:
        objective = client.get_experiment(name)["objective"]
        for entry in _entries(pieces):
            if reason := _reason_to_leave_out(entry):
                evaluator.leave_out(reason)
                continue
            names = (arm if isinstance(arm, str) else arm["name"] for arm in entry["arms"])
            offer = dict(zip(names, entry["probabilities"], strict=True))
            evaluator.add(entry["arm"], entry[objective], entry["probability"], offer)
    return objective


def _entries(pieces: Iterable[bytes]) -> Iterator[dict[str, Any]]:
    # Not httpx's `iter_lines`, which also splits at a U+2028 in users' text.
    rest = b""
    for piece in pieces:
        *lines, rest = (rest + piece).split(b"\n")
        yield from map(json.loads, lines)


def _reason_to_leave_out(entry: dict[str, Any]) -> str | None:
    marks = [m for m in ("holdout", "shadow", "backup", "voided", "imported") if entry.get(m)]
    if (entry.get("position") or 1) > 1:
        marks.append("below the first position")
    return next(iter(marks), None if entry["status"] == "settled" else entry["status"])


def _print(evaluation: Evaluation, objective: str) -> None:
    if evaluation.mean is not None:
        played = f"{figure(evaluation.mean)}, over {evaluation.rounds:,} rounds"
        say(f"Mean {objective} as played: {played}. Had one arm always been played:")
        figures = ["Offered", "Played", "Effective", "Self-normalised (95%)", "Plain (95%)"]
        print_table(map(_row, evaluation.arms), ["Arm"], figures)
    if reasons := [f"{count:,} {reason}" for reason, count in evaluation.left_out.items()]:
        say(f"Rounds left out: {', '.join(reasons)}.")
    for limit in evaluation.limits:
        say(limit.message)


def _row(arm: ArmValue) -> list[str]:
    counts = (arm.offered, arm.played, arm.effective_samples)
    intervals = (dict(one) if one else None for one in (arm.self_normalised, arm.plain))
    return [arm.name, *(f"{count:,.0f}" for count in counts), *map(interval_text, intervals)]
