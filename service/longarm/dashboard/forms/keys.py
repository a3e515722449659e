"""The forms that make and revoke keys."""

from longarm.common.errors import LastAdminKeyError, NotFoundError
from longarm.dashboard.forms import typed
from longarm.dashboard.forms.creating import NAME_RULE
from longarm.dashboard.forms.form import Form
from longarm.keys.schemas import KeyRequest, NewKey
from longarm.keys.service import Keyring


async def create(keyring: Keyring, form: Form) -> NewKey | None:
    """None where the reasons why not are left in `form.errors`."""
    request = {
        "role": form["role"],
        "note": form["note"] or None,
        "experiments": form.parsed("experiments", typed.names),
        "local": bool(form["local"]),
    }
    with form.blaming(_locate):
        return await keyring.create(KeyRequest.model_validate(request))
    return None


async def revoke(keyring: Keyring, form: Form) -> None:
    field = f"confirm-{form['key']}"
    form.require_tick(field)
    if not form.errors:
        try:
            await keyring.revoke(form["key"])
        except NotFoundError:
            form.blame("form", "that key was revoked already")
        except LastAdminKeyError as refusal:
            form.blame(field, str(refusal))


def _locate(cause: str) -> tuple[str, str]:
    field = next(
        (name for name in ("note", "experiments", "local") if cause.startswith(name)), "role"
    )
    return field, f"In each name, {NAME_RULE}" if cause.startswith("experiments[") else cause
