"""The form that asks what other learners or rules would have earned."""

from typing import Any

from longarm.common.errors import Cause
from longarm.dashboard.forms import parsers
from longarm.dashboard.forms.fields import LEARNERS
from longarm.dashboard.forms.form import Form
from longarm.dashboard.forms.messages import about_learner, plain
from longarm.experiments.jobs.model import Evaluate
from longarm.history.evaluations import service as evaluations
from longarm.keys.gate import RequestContext

READY_LEARNERS = [learner for learner in LEARNERS if "scale" not in learner.settings]
"""The learners that need no settings."""


async def submit(ctx: RequestContext, name: str, form: Form) -> None:
    """Start the job, or leave the reasons for the refusal in `form.errors`."""
    learners = [{"kind": one.kind} for one in READY_LEARNERS if form[f"learner-{one.kind}"]]
    plan = {
        "learners": learners + (form.parsed("learners", _learners) or []),
        "choices": form.parsed("choices", parsers.names) or [],
    }
    if not form.errors:
        with form.catching_refusals(_locate):
            await evaluations.start(ctx.engine, ctx.caller, name, Evaluate.model_validate(plan))


def _learners(text: str) -> list[dict[str, Any]]:
    """One a line: a learner's kind, or its settings as JSON."""
    return [
        parsers.json_object(line) if line.startswith(("{", "[")) else {"kind": line}
        for line in parsers.lines(text)
    ]


def _locate(cause: Cause) -> tuple[str, str]:
    match cause.path:
        case ("choices", *_):
            return "choices", plain(cause)
        case ("learners", int(), *within):
            return "learners", about_learner(cause, tuple(within))
    return "learners", plain(cause)
