"""`longarm experiments`: creates, shows, changes and deletes experiments."""

from typing import Annotated, Any

import typer

from longarm.cli import arms, history, levels
from longarm.cli.assignments import flatten, nest
from longarm.cli.connection import DEFAULT_URL, Name, Url, connect
from longarm.cli.errors import CommandError
from longarm.cli.terminal import (
    AsJson,
    Forget,
    Yes,
    announce,
    confirm,
    print_json,
    print_table,
    say,
    time_text,
)
from longarm.cli.waiting import apply_changes
from longarm.reports.wording import json_text
from longarm_client.types import Experiment

experiments = typer.Typer(help="Create, change and delete experiments.")
experiments.add_typer(arms.commands, name="arm")
experiments.add_typer(levels.commands, name="level")
experiments.add_typer(history.commands)

_SETTINGS = typer.Argument(
    metavar="SETTING=VALUE...", help="As in the API, such as feedback.default=0."
)


@experiments.command("list")
def list_all(url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """List the experiments."""
    with connect(url) as client:
        found = client.list_experiments()
    if as_json:
        print_json(found)
        return
    if not found:
        say("There are no experiments yet. `longarm experiments create` makes one.")
        return
    print_table(
        map(_summary, found), ["Name", "Objective", "Learner", "State", "Created"], ["Arms"]
    )


@experiments.command()
def show(name: Name, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Show an experiment's settings and arms."""
    with connect(url) as client:
        _print_settings(client.get_experiment(name), as_json)


@experiments.command()
def create(
    name: Name,
    settings: Annotated[list[str] | None, _SETTINGS] = None,
    arm: Annotated[list[str] | None, typer.Option(help="An arm; repeat for more.")] = None,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Create an experiment. With the same settings, it is safe to repeat."""
    wanted = nest(settings or [])
    if "name" in wanted:
        raise CommandError("name: it is the first argument, and not a setting")
    if arm:
        if "arms" in wanted:
            raise CommandError("give the arms with --arm or with arms=, not with both")
        wanted["arms"] = arm
    with connect(url) as client:
        _print_settings(client.create_experiment(name, **wanted), as_json)


@experiments.command("set")
def change(
    name: Name,
    settings: Annotated[list[str], _SETTINGS],
    forget: Forget = False,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Change settings. A new learner or new segments first read the log."""
    changes: dict[str, Any] = {"forget": forget} | nest(settings)
    with connect(url) as client:
        learner = changes.get("learner")
        if isinstance(learner, dict) and "kind" not in learner:
            changes["learner"] = {**client.get_experiment(name)["learner"], **learner}
        _print_settings(apply_changes(client, name, changes), as_json)


@experiments.command()
def pause(
    name: Name,
    on: Annotated[str, typer.Option(help="The arm that everyone gets.")],
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Give every decision one arm, until the experiment is resumed."""
    with connect(url) as client:
        paused = apply_changes(client, name, {"paused_on": on})
    announce(f"Paused {name} on the arm {on!r}.", paused, as_json)


@experiments.command()
def resume(name: Name, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Let the learner choose again."""
    with connect(url) as client:
        announce(f"Resumed {name}.", apply_changes(client, name, {"paused_on": None}), as_json)


@experiments.command()
def reset(name: Name, yes: Yes = False, url: Url = DEFAULT_URL) -> None:
    """Delete the log and all that was learned, and keep the settings."""
    with connect(url) as client:
        client.get_experiment(name)  # so that nobody is asked to confirm a mistyped name
        confirm(f"Delete the log of {name} and all that it learned?", yes)
        client.reset_experiment(name)
    say(f"Reset {name}.")


@experiments.command()
def delete(name: Name, yes: Yes = False, url: Url = DEFAULT_URL) -> None:
    """Delete an experiment and its log."""
    with connect(url) as client:
        client.get_experiment(name)
        confirm(f"Delete {name} and its log?", yes)
        client.delete_experiment(name)
    say(f"Deleted {name}.")


def _summary(settings: Experiment) -> list[str]:
    paused_on = settings["paused_on"]
    return [
        settings["name"],
        settings["objective"],
        settings["learner"]["kind"],
        "running" if paused_on is None else f"paused on {paused_on}",
        time_text(settings["created_at"]),
        str(len(settings["arms"])),
    ]


def _print_settings(settings: Experiment, as_json: bool) -> None:
    if as_json:
        print_json(settings)
        return
    shown = {"name": None, **settings, "arms": None, "created_at": None, "etag": None}
    print_table(flatten(shown), ["Setting", "Value"])
    if rows := [
        (arm["name"], arm["status"], json_text(arm["payload"]), json_text(arm["features"]))
        for arm in settings["arms"]
    ]:
        print_table(rows, ["Arm", "Status", "Payload", "Features"])
