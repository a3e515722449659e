"""The form that asks what other learners or rules would have earned."""

from typing import Any

from longarm.dashboard.forms import typed
from longarm.dashboard.forms.fields import LEARNERS
from longarm.dashboard.forms.form import Form
from longarm.experiments.jobs.model import Evaluate
from longarm.history.evaluations import service as evaluations
from longarm.keys.gate import RequestContext

READY_LEARNERS = [learner for learner in LEARNERS if "scale" not in learner.settings]
"""Those that need no settings."""


async def submit(ctx: RequestContext, name: str, form: Form) -> None:
    """Start the job, or leave the reasons why not in `form.errors`."""
    learners = [{"kind": one.kind} for one in READY_LEARNERS if form[f"learner-{one.kind}"]]
    plan = {
        "learners": learners + (form.parsed("learners", _objects) or []),
        "choices": form.parsed("choices", typed.names) or [],
    }
    if not form.errors:
        with form.blaming(_locate):
            await evaluations.start(ctx.engine, ctx.caller, name, Evaluate.model_validate(plan))


def _objects(text: str) -> list[dict[str, Any]]:
    return [typed.json_object(line) for line in text.split("\n") if line.strip()]


def _locate(cause: str) -> tuple[str, str]:
    if cause.startswith("choices"):
        return "choices", cause
    where, _, why = cause.partition(": ")
    return "learners", f"`{where.rpartition('.')[2]}`: {why}" if "." in where else cause
