"""The commands of `longarm experiments` that read or change an experiment's past."""

from typing import Annotated

import typer

from longarm.cli.connection import DEFAULT_URL, Name, Url, connect
from longarm.cli.errors import CommandError
from longarm.cli.terminal import (
    AsJson,
    Forget,
    Yes,
    announce,
    confirm,
    edit_text,
    print_json,
    print_table,
    time_text,
)
from longarm.cli.waiting import wait_for
from longarm_client.types import Change

commands = typer.Typer()


@commands.command()
def changes(name: Name, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Show the record of changes, the oldest first."""
    with connect(url) as client:
        record = client.list_changes(name)[::-1]
    if as_json:
        print_json(record)
        return
    rows = (
        (time_text(one["at"]), one["key_note"] or one["key"] or "", one["summary"], _values(one))
        for one in record
    )
    print_table(rows, ["Time", "Key", "Change", "Values"])


def _values(change: Change) -> str:
    setting = change["setting"]
    return edit_text(setting, change["before"], change["after"]) if setting else ""


@commands.command()
def void(
    name: Name,
    start: Annotated[str | None, typer.Option(help="A time such as 2026-01-31T09:00:00Z.")] = None,
    end: Annotated[str | None, typer.Option(help="The first time that is not voided.")] = None,
    decision: Annotated[
        list[str] | None,
        typer.Option(help="A decision's id, in place of the times; repeat for more."),
    ] = None,
    yes: Yes = False,
    forget: Forget = False,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Take the decisions of a time range, or some by id, out of the learner and the report."""
    if [start, end].count(None) != (2 if decision else 0):
        raise CommandError("give both --start and --end, or else --decision")
    which = (
        f"{len(decision):,} of the decisions of {name}"
        if decision
        else f"the decisions of {name} from {start} to {end}"
    )
    with connect(url) as client:
        client.get_experiment(name)  # so that nobody is asked to confirm a mistyped name
        confirm(f"Void {which}, for good?", yes)
        job = wait_for(
            client,
            name,
            client.void(name, start=start, end=end, decision_ids=decision, forget=forget),
        )
    announce(f"{job['summary']}. Decisions voided: {job['voided']:,}.", job, as_json)


@commands.command()
def rebuild(
    name: Name,
    forget: Annotated[
        bool, typer.Option("--forget", "--yes", help="Forget the outcomes that retention deleted.")
    ] = False,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Train a new learner from the log, while the old one keeps serving."""
    with connect(url) as client:
        job = wait_for(client, name, client.rebuild(name, forget=forget))
    announce(f"{job['summary']}. Outcomes read: {job['done']:,}.", job, as_json)


@commands.command()
def erase(
    name: Name,
    subject: Annotated[str, typer.Option(help="The subject's identifier.")],
    yes: Yes = False,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Erase a subject's identifier, contexts and request ids from the log."""
    with connect(url) as client:
        client.get_experiment(name)
        confirm(f"Erase {subject!r} from the log of {name}, for good?", yes)
        erased = client.erase(name, subject=subject)
    announce(
        f"Decisions that the subject was erased from: {erased['decisions']:,}.", erased, as_json
    )
