"""`longarm experiments arm`: adds and changes the arms of an experiment."""

from typing import Annotated, Any

import typer

from longarm.cli.assignments import nest
from longarm.cli.connection import DEFAULT_URL, Name, Url, connect
from longarm.cli.errors import CommandError
from longarm.cli.terminal import AsJson, announce
from longarm.cli.waiting import apply_changes
from longarm_client.types import Experiment

commands = typer.Typer(help="Add, change, pause, resume, retire and remove arms.")

ArmArgument = Annotated[str, typer.Argument(help="The arm.", show_default=False)]


@commands.command()
def add(
    name: Name,
    arm: ArmArgument,
    settings: Annotated[
        list[str] | None,
        typer.Argument(metavar="SETTING=VALUE...", help="Such as payload.colour=red."),
    ] = None,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Add an arm."""
    with connect(url) as client:
        for known in client.get_experiment(name)["arms"]:
            if known["name"] == arm:
                raise CommandError(f"{name} already has the arm {arm!r}; it is {known['status']}")
        changed = apply_changes(client, name, {"arms": [nest(settings or []) | {"name": arm}]})
    announce(f"Added the arm {arm!r}.", changed, as_json)


@commands.command()
def pause(name: Name, arm: ArmArgument, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Stop playing an arm for now."""
    _set_status(url, name, arm, "paused", as_json)


@commands.command()
def resume(name: Name, arm: ArmArgument, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Play a paused or retired arm again."""
    _set_status(url, name, arm, "active", as_json)


@commands.command()
def retire(name: Name, arm: ArmArgument, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Stop playing an arm that is not meant to return."""
    _set_status(url, name, arm, "retired", as_json)


@commands.command()
def remove(name: Name, arm: ArmArgument, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Take an arm out of the settings, which frees its place. Its log stays."""
    _set_status(url, name, arm, "removed", as_json)


@commands.command("set")
def set_(
    name: Name,
    arm: ArmArgument,
    settings: Annotated[
        list[str], typer.Argument(metavar="SETTING=VALUE...", help="Such as max_share=0.4.")
    ],
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Change an arm's payload, features or max_share."""
    announce(f"Changed the arm {arm!r}.", _change(url, name, arm, nest(settings)), as_json)


def _set_status(url: str, name: str, arm: str, status: str, as_json: bool) -> None:
    changed = _change(url, name, arm, {"status": status})
    announce(f"The arm {arm!r} is {status}.", changed, as_json)


def _change(url: str, name: str, arm: str, settings: dict[str, Any]) -> Experiment:
    with connect(url) as client:
        # A patch would add a mistyped arm. Unlike the settings, the report lists requests' arms
        # too.
        if all(known["name"] != arm for known in client.report(name)["arms"]):
            raise CommandError(f"{name} has no arm {arm!r}")
        return apply_changes(client, name, {"arms": [settings | {"name": arm}]})
