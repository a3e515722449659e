"""The `longarm` command."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pkgutil import resolve_name
from typing import Annotated, NoReturn

import typer

from longarm.cli.errors import CommandError

_COMMANDS = {
    "serve": "serve:serve",
    "demo": "demo:demo",
    "simulate": "simulate:simulate",
    "report": "report:report",
    "plan": "plan:plan",
    "evaluate": "evaluate:evaluate",
    "assign": "tables.assign:assign",
    "feedback": "tables.feedback:feedback",
    "import": "importing:import_file",
    "export": "export:export",
    "backup": "backup:backup",
    "privacy-cost": "privacy_cost:privacy_cost",
    "apply": "apply:apply",
    "experiments": "experiments:experiments",
    "keys": "keys:keys",
}

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
"""At Python's default of 700, searching for cycles takes a fifth of the time on a long table."""


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    # This must come before numpy is imported. On small matrices its threads only spin, a core each.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        sys.exit(_app_for(arguments)(arguments, prog_name="longarm", standalone_mode=False))
    except (CommandError, OSError, UnicodeEncodeError) as error:
        _fail(str(error), 1)
    except (typer.Abort, KeyboardInterrupt):
        _fail("stopped", 130)
    except typer.TyperException as error:
        _fail(error.format_message(), error.exit_code)


def _app_for(arguments: Sequence[str]) -> typer.Typer:
    """Import only the command that is called, so that a server does not load the others."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.callback(invoke_without_command=True)(_longarm)
    for name in _COMMANDS.keys() & arguments[:1] or _COMMANDS:
        command = resolve_name(f"longarm.cli.{_COMMANDS[name]}")
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, no_args_is_help=True)
        else:
            app.command(name)(command)
    return app


def _longarm(
    context: typer.Context,
    show_version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """A bandit service for outcomes that misbehave."""
    if show_version or context.invoked_subcommand is None:
        typer.echo(f"longarm {version('longarm')}" if show_version else context.get_help())
        raise typer.Exit


def _fail(message: str, status: int) -> NoReturn:
    from longarm_table_reader.display import printable

    if message:  # a group that was given no command has shown its help instead
        typer.echo(f"longarm: {printable(' '.join(message.split()))}", err=True)
    sys.exit(status)
