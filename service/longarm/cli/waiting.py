"""The SDK's long calls, each with a progress bar."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any

from longarm.cli.errors import CommandError
from longarm_client import Client
from longarm_client.types import Experiment, ExportFormat, Job
from longarm_files.display import progress_bar


def wait_for(client: Client, name: str, job: Job) -> Job:
    with progress_bar("Learning") as progress:
        return client.wait_for_job(name, job, progress=progress)


def apply_changes(client: Client, name: str, changes: Mapping[str, Any]) -> Experiment:
    """Patch an experiment, and give its settings once they are in force."""
    if "name" in changes:
        raise CommandError("name: it is the first argument, and not a setting")
    if job := client.update_experiment(name, **changes)["job"]:
        wait_for(client, name, job)
    return client.get_experiment(name)


@contextmanager
def download_log(
    client: Client, name: str, format_: ExportFormat, show_progress: bool = True
) -> Iterator[Iterator[bytes]]:
    """The log, in pieces of any size. A stream that breaks raises an error."""
    decisions = client.report(name)["decisions"]

    def counted(pieces: Iterator[bytes]) -> Iterator[bytes]:
        lines = 0
        for piece in pieces:
            lines += piece.count(b"\n")
            progress(lines, max(lines, decisions))
            yield piece

    bar = progress_bar(name) if show_progress else nullcontext(lambda done, total: None)
    with bar as progress, client.export(name, format=format_) as response:
        yield counted(response.iter_bytes())
