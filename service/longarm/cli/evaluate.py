"""`longarm evaluate`: off-policy evaluation of an experiment's log, or of a file."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from longarm.cli.connection import DEFAULT_URL, Url, connect
from longarm.cli.errors import CommandError
from longarm.cli.log_formats.base import Columns, HistoryFile
from longarm.cli.log_formats.opening import open_history
from longarm.cli.log_formats.options import (
    ArmColumn,
    ContextColumns,
    LossColumn,
    ProbabilityColumn,
    RewardColumn,
)
from longarm.cli.log_formats.table import TableHistory
from longarm.cli.reading import Decimal, Encoding, SkipEmpty, Trials, reading
from longarm.cli.terminal import AsJson, interval_text, print_json, print_table, say
from longarm.cli.waiting import wait_for
from longarm.common.errors import InvalidRequestError
from longarm.common.values import MAX_ARMS, explain
from longarm.experiments.jobs.model import Evaluate
from longarm.experiments.settings import ExperimentSettings
from longarm.history.evaluations.model import Scorer
from longarm.history.imports.entries import ImportReader
from longarm.learners import offers
from longarm.reports.wording import figure
from longarm.verdict.estimates import Interval
from longarm.verdict.evaluation.arms import Evaluation


def evaluate(
    source: Annotated[str, typer.Argument(help="An experiment, or a file.")],
    learner: Annotated[
        list[str] | None, typer.Option(help="A learner's kind or JSON; repeat to compare several.")
    ] = None,
    choice: Annotated[
        list[str] | None,
        typer.Option(help="A column or context key with the arm that a rule would play."),
    ] = None,
    arm: ArmColumn = None,
    reward: RewardColumn = None,
    loss: LossColumn = None,
    probability: ProbabilityColumn = None,
    context: ContextColumns = None,
    trials: Trials = None,
    skip_empty: SkipEmpty = False,
    decimal: Decimal = None,
    encoding: Encoding = None,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Estimate what each arm, a learner or a rule would have earned."""
    plan, path = _plan(learner or [], choice or []), Path(source)
    given = arm, reward, loss, probability, context, trials, skip_empty, decimal, encoding
    if any(given) or (path.suffix and path.is_file()):
        columns = Columns(arm, reward, loss, probability, context or (), trials, plan.choices)
        with reading(path, decimal, encoding, skip_empty) as file:
            history = open_history(file, columns)
            objective, evaluation = history.objective, _of_file(history, plan)
    else:
        with connect(url) as client:
            objective = client.get_experiment(source)["objective"]
            job = wait_for(client, source, client.evaluate(source, **plan.model_dump()))
        evaluation = Evaluation.model_validate(job["evaluation"])
    if as_json:
        print_json({"objective": objective} | evaluation.model_dump())
    else:
        _print(evaluation, objective)


def _plan(learners: list[str], choices: list[str]) -> Evaluate:
    def settings(text: str) -> Any:
        return json.loads(text) if text.lstrip().startswith("{") else {"kind": text}

    try:
        return Evaluate(learners=list(map(settings, learners)), choices=choices)
    except ValidationError as invalid:
        raise CommandError(explain(invalid.errors())) from None
    except (ValueError, RecursionError) as error:
        raise CommandError(f"--learner: it is not valid JSON ({error})") from None


def _of_file(history: HistoryFile, plan: Evaluate) -> Evaluation:
    if not history.has_probabilities:
        raise CommandError("give --probability: a column, or the probability that every arm had")
    if isinstance(history, TableHistory) and history.totals and not history.totals.are_counts:
        raise CommandError("totals of amounts hide how outcomes vary, so no interval would hold")
    arms = _arms(history)
    scorer = Scorer(ExperimentSettings(objective=history.objective), plan.learners, plan.choices)
    history.left_out.clear()
    for row, decision, was_imported in history.records():
        if was_imported or decision.outcome is None:
            history.left_out["imported" if was_imported else row.text("status")] += 1
            continue
        choices = {rule: row.text(rule) for rule in plan.choices if not row.is_blank(rule)}
        chosen = arms.decision(decision)
        try:
            scorer.add(chosen, decision.outcome, choices, bool(decision.probabilities))
        except InvalidRequestError as error:
            raise row.error(None, str(error)) from None
    for reason in history.left_out.elements():
        scorer.leave_out(reason)
    return scorer.evaluation()


def _arms(history: HistoryFile) -> ImportReader:
    """A table lists no candidates, so every arm that occurs in it counts as one."""
    names: set[str] = set()
    for row, decision, _ in history.records():
        if not decision.arms:
            names.add(decision.arm)
        if len(names) > MAX_ARMS:
            raise row.error(history.column_of("arm"), f"it has over {MAX_ARMS:,} different arms")
    return ImportReader([offers.Arm(name) for name in sorted(names)])


def _print(evaluation: Evaluation, objective: str) -> None:
    limits = [f"Limit on {name}" for arm in evaluation.arms[:1] for name in arm.limits_used]
    if evaluation.mean is not None:
        played = f"{figure(evaluation.mean)}, over {evaluation.rounds:,} rounds"
        say(f"Mean {objective} as played: {played}. Had one arm always been played:")
        figures = ["Offered", "Played", "Effective", "Self-normalised (95%)", "Plain (95%)"]
        rows = (
            _row(a.name, [a.offered, a.played, a.effective_samples], a.self_normalised, a.plain)
            + _shares(a.limits_used)
            for a in evaluation.arms
        )
        print_table(rows, ["Arm"], figures + limits)
    if evaluation.policies:
        say("Had one of these chosen, knowing the log's outcomes up to each round:")
        figures = ["Rounds", "Effective", f"Mean {objective} (95%)", "Less what was played (95%)"]
        rows = (
            _row(one.name, [one.rounds, one.effective_samples], one.estimate, one.difference)
            + _shares(one.limits_used)[: len(limits)]
            for one in evaluation.policies
        )
        print_table(rows, ["Policy"], figures + limits)
    if reasons := [f"{count:,} {reason}" for reason, count in evaluation.left_out.items()]:
        say(f"Rounds left out: {', '.join(reasons)}.")
    for limit in evaluation.limits:
        say(limit.message)


def _shares(used: dict[str, float | None]) -> list[str]:
    return ["-" if share is None else f"{share:.0%}" for share in used.values()]


def _row(name: str, counts: list[float], *intervals: Interval | None) -> list[str]:
    texts = (interval_text(dict(one) if one else None) for one in intervals)
    return [name, *(f"{count:,.0f}" for count in counts), *texts]
