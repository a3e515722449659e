"""`longarm demo`: shows Longarm at work on a temporary server."""

from contextlib import suppress
from typing import Annotated

import typer

from longarm.cli.simulate import simulating


def demo(
    keep: Annotated[
        bool, typer.Option("--keep", help="Then leave it up, with live traffic on its dashboard.")
    ] = False,
) -> None:
    """Start a temporary server, run two experiments on it, and show how they went."""
    from rich.console import Console

    from longarm_simulator.demo import DEMO_RUNS
    from longarm_simulator.display import summary
    from longarm_simulator.driver import compare
    from longarm_simulator.server import temporary_server
    from longarm_table_reader.display import progress_bar

    console = Console()
    with simulating(), temporary_server() as url:
        for each in DEMO_RUNS:
            with progress_bar(each.scenario.name) as progress:
                comparison = compare(url, "", each.scenario, each.learners, each.plan, progress)
            console.print(summary(comparison), "")
            console.print(each.note, "\n", highlight=False)
        console.print("Regret is what was lost against always playing the best arm.")
        if keep:
            _keep_busy(url)
    console.print("Next: `longarm simulate --help` for your own data, or `longarm serve`.")


def _keep_busy(url: str) -> None:
    from longarm_simulator import live_traffic

    live_traffic.create_experiments(url)
    with suppress(KeyboardInterrupt):
        typer.echo(f"\nThe dashboard is at {url}/dashboard/ until you press Ctrl-C.")
        live_traffic.play_until_interrupted(url)
