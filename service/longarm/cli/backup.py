"""`longarm backup`: copies a SQLite database."""

from pathlib import Path
from typing import Annotated

import typer

from longarm.cli.errors import CommandError
from longarm.cli.files import whole_file
from longarm.cli.serve import DatabaseUrl
from longarm.cli.terminal import say
from longarm.database.backup import copy_database
from longarm.database.errors import UnusableDatabaseError
from longarm.server.config import ServerConfig


def backup(
    file: Annotated[Path, typer.Argument(help="The new file to write.")],
    database: DatabaseUrl = ServerConfig.database_url,
) -> None:
    """Copy a SQLite database, even while it is served. For PostgreSQL, use pg_dump."""
    if file.exists():
        raise CommandError(f"{file} exists, and a backup overwrites nothing")
    try:
        with whole_file(file) as draft:
            copy_database(database, draft)
    except UnusableDatabaseError as error:
        raise CommandError(str(error)) from None
    say(f"Wrote {file} ({file.stat().st_size:,} bytes).")
