"""The forms that make and revoke keys."""

from collections.abc import Sequence

from longarm.common.errors import Cause, LastAdminKeyError, NotFoundError
from longarm.common.instants import from_datetime
from longarm.dashboard.forms import parsers
from longarm.dashboard.forms.form import Form
from longarm.dashboard.forms.messages import NAME_RULE, plain
from longarm.keys.schemas import KeyDescription, KeyRequest, NewKey
from longarm.keys.service import Keyring


def newest(keys: Sequence[KeyDescription]) -> int:
    """When the newest key was made. The form carries this, to recognise being sent twice."""
    return max((from_datetime(key.created_at) for key in keys), default=0)


async def create(keyring: Keyring, form: Form) -> NewKey | None:
    """Return the new key, or leave the reasons for the refusal in `form.errors`."""
    given = {
        "role": form["role"],
        "note": form["note"] or None,
        "experiments": form.parsed("experiments", parsers.names),
        "local": bool(form["local"]),
    }
    with form.catching_refusals(_locate):
        request = KeyRequest.model_validate(given)
        if not await _was_made(keyring, request, form.parsed("newest", parsers.whole_number)):
            return await keyring.create(request)
        form.add_error(
            "form",
            "this form has already made its key, which cannot be shown again; if you did not copy "
            "it, revoke it and make another",
        )
    return None


async def _was_made(keyring: Keyring, request: KeyRequest, since: int | None) -> bool:
    """The page that shows a new key cannot be a redirect, so reloading it sends the form again."""

    def properties(key: KeyRequest | KeyDescription) -> tuple[object, ...]:
        return key.role, key.note, key.local, {*(key.experiments or ())}

    return since is not None and any(
        from_datetime(key.created_at) > since and properties(key) == properties(request)
        for key in (await keyring.describe_all()).keys
    )


async def revoke(keyring: Keyring, form: Form) -> None:
    field = f"confirm-{form['key']}"
    form.require_tick(field)
    if not form.errors:
        try:
            await keyring.revoke(form["key"])
        except NotFoundError:
            form.add_error("form", "that key was revoked already")
        except LastAdminKeyError as refusal:
            form.add_error(field, str(refusal))


def _locate(cause: Cause) -> tuple[str, str]:
    match cause.path:
        case ("experiments", int()):
            return "experiments", f"In each name, {NAME_RULE}"
        case ("role",) if cause.kind:
            return "role", "choose one"
        case (str(field), *_):
            return field, plain(cause)
    return "form", cause.reason
