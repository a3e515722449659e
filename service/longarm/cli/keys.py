"""`longarm keys`: manages API keys."""

from typing import Annotated

import typer

from longarm.cli.connection import DEFAULT_URL, Url, connect
from longarm.cli.errors import CommandError
from longarm.cli.terminal import (
    AsJson,
    Yes,
    announce,
    confirm,
    print_json,
    print_table,
    say,
    time_text,
)
from longarm.keys.model import Role
from longarm_client.types import Key

keys = typer.Typer(help="Create, list and revoke API keys.")


@keys.command()
def create(
    role: Annotated[Role, typer.Argument(help="What the key may do.")],
    experiment: Annotated[
        list[str] | None, typer.Option(help="Limit the key to this experiment; repeat for more.")
    ] = None,
    note: Annotated[str | None, typer.Option(help="What the key is for.")] = None,
    local: Annotated[
        bool, typer.Option("--local", help="Let a client key read policies and upload.")
    ] = False,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Create a key and print it. It is never shown again."""
    with connect(url) as client:
        made = client.create_key(role.value, experiments=experiment, note=note, local=local)
    announce(made["key"], made, as_json)


@keys.command("list")
def list_all(url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """List the keys, without their secrets."""
    with connect(url) as client:
        found = client.list_keys()
    if as_json:
        print_json(found)
        return
    if not found:
        say("No key has been made yet. `longarm keys create` makes one.")
        return
    print_table(map(_row, found), ["Id", "Role", "Experiments", "Created", "Note"])


@keys.command()
def revoke(
    key_id: Annotated[str, typer.Argument(metavar="ID", help="From `longarm keys list`.")],
    yes: Yes = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Revoke a key. Every replica refuses it within 2 seconds."""
    with connect(url) as client:
        roles = {key["id"]: key["role"] for key in client.list_keys()}
        if key_id not in roles:
            # The id is not repeated in the message, since it may be the secret, given by mistake.
            raise CommandError("no key has this id; `longarm keys list` shows the ids")
        confirm(f"Revoke the {roles[key_id]} key {key_id}?", yes)
        client.revoke_key(key_id)
    say(f"Revoked the key {key_id}.")


def _row(key: Key) -> list[str]:
    reach = ", ".join(key["experiments"] or ["(all)"])
    role = f"{key['role']}, local" if key["local"] else key["role"]
    return [key["id"], role, reach, time_text(key["created_at"]), key["note"] or ""]
