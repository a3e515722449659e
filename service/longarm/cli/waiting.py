"""The SDK's long calls, each with a progress bar."""

from collections.abc import Mapping
from typing import Any

from longarm.cli.errors import CommandError
from longarm_client import Client
from longarm_client.types import Experiment, Job
from longarm_table_reader.display import progress_bar


def wait_for(client: Client, name: str, job: Job) -> Job:
    with progress_bar("Reading the log") as progress:
        return client.wait_for_job(name, job, progress=progress)


def apply_changes(client: Client, name: str, changes: Mapping[str, Any]) -> Experiment:
    """Patch an experiment, and return its settings once they are in force."""
    if "name" in changes:
        raise CommandError("name: it is the first argument, and not a setting")
    if job := client.update_experiment(name, **changes)["job"]:
        wait_for(client, name, job)
    return client.get_experiment(name)
