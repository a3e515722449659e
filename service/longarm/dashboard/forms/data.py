"""The forms that rebuild, void, erase, reset and delete. All but a rebuild must be confirmed."""

from longarm.common.errors import Cause, InvalidRequestError
from longarm.dashboard.forms import parsers
from longarm.dashboard.forms.form import Form
from longarm.dashboard.forms.messages import plain
from longarm.experiments import service as experiments
from longarm.experiments.jobs import service as jobs
from longarm.history.deletion import service as deletion
from longarm.history.deletion.schemas import EraseRequest
from longarm.history.rebuilds import service as rebuilds
from longarm.history.rebuilds.schemas import RebuildRequest, VoidRequest
from longarm.keys.gate import RequestContext

_INTENTS = ("rebuild", "void", "erase", "reset", "delete")


async def submit(ctx: RequestContext, name: str, form: Form) -> None:
    """Make the change, or leave the reasons for the refusal in `form.errors`."""
    engine, caller, intent = ctx.engine, ctx.caller, form["intent"]
    if intent not in _INTENTS:
        raise InvalidRequestError("the form names no change that can be made here")
    times = {end: form.parsed(end, parsers.time) for end in ("start", "end")}
    ids = form["decision_ids"].replace(",", " ").split() or None
    _check_confirmed(form, name)
    if form.errors:
        return
    checkbox = f"forget-{intent}"
    forget = {"forget": bool(form[checkbox])}
    with form.catching_refusals(lambda cause: _locate(intent, cause), checkbox):
        match intent:
            case "rebuild":
                job = await rebuilds.rebuild(engine, caller, name, RebuildRequest(**forget))
                await jobs.wait_briefly(engine, caller, name, job)
            case "void":
                which = VoidRequest.model_validate(times | forget | {"decision_ids": ids})
                job = await rebuilds.void(engine, caller, name, which)
                await jobs.wait_briefly(engine, caller, name, job)
            case "erase":
                request = EraseRequest(subject=form["subject"])
                if not (await deletion.erase(engine, caller, name, request)).decisions:
                    form.add_error("subject", "the log has no decision of this subject")
            case "reset":
                await experiments.reset(engine, caller, name)
            case "delete":
                await experiments.delete(engine, caller, name)


def _check_confirmed(form: Form, name: str) -> None:
    field = f"confirm-{form['intent']}"
    if form["intent"] in ("void", "erase"):
        form.require_tick(field)
    elif form["intent"] in ("reset", "delete") and form[field] != name:
        form.add_error(field, "type the experiment’s name to go on")


def _locate(intent: str, cause: Cause) -> tuple[str, str]:
    match cause.path:
        case ("decision_ids", int(at)):
            return "decision_ids", f"Id {at + 1}: {plain(cause)}"
        case ("start" | "end" | "decision_ids" | "subject" as field, *_):
            return str(field), plain(cause)
    return "start" if intent == "void" else "form", plain(cause)
