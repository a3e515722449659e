"""The table of results."""

from rich import box
from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from longarm_simulator.run_settings import RunSettings
from longarm_simulator.score import LearnerComparison
from longarm_table_reader.display import printable


def summary(comparison: LearnerComparison) -> Group:
    reference = comparison.reference
    figures = (f"Mean {reference.objective}", "Regret", "Of uniform", "On best arm*")
    table = Table(
        Column("Learner", overflow="fold"),
        *(Column(heading, justify="right", no_wrap=True) for heading in figures),
        box=box.SIMPLE_HEAD,
    )

    def add(label: str, regret: float, on_best: str = "", style: str = "") -> None:
        uniform = reference.regret.uniform_total
        share = f"{regret / uniform:.2f}" if uniform > 0 else ""
        mean = _figure(reference.mean_outcome(regret))
        table.add_row(Text(printable(label)), mean, _figure(regret), share, on_best, style=style)

    for run in comparison.runs:
        add(run.label, run.score.regret.total, f"{run.score.late_best_share:.0%}")
    add("uniform play", reference.regret.uniform_total, style="dim")
    add(f"best arm: {reference.best_arm or 'varies'}", 0, style="dim")
    scenario = comparison.scenario
    return Group(
        Text.assemble((printable(scenario.name), "bold"), f": {scenario.summary}"),
        Text(_conditions(comparison.plan), style="dim"),
        table,
        Text("  * in the last fifth of the run", style="dim"),
    )


def _conditions(plan: RunSettings) -> str:
    parts = [f"{plan.rounds:,} rounds in batches of {plan.batch:,}", f"seed {plan.seed}"]
    if plan.delay:
        parts.append(f"feedback {plan.delay:,} rounds late")
    if plan.lost:
        parts.append(f"{plan.lost * 100:g}% of feedback lost")
    if plan.privacy:
        parts.append("private: {mechanism}, epsilon {epsilon:g}".format_map(plan.privacy))
    return ", ".join(parts)


def _figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
