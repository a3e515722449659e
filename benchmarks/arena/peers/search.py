"""Tries each value of each peer's main setting on all the tables, with a seed kept for tuning."""

from pathlib import Path
from statistics import geometric_mean
from typing import Annotated

import numpy as np
import typer

from benchmarks.arena.cli import HELD_OUT
from benchmarks.arena.events import Event, events
from benchmarks.arena.peers.catalogue import PEERS, Peer
from benchmarks.arena.peers.encoding import Encoding
from benchmarks.play import play


def share(peer: Peer, value: float, event: Event, rounds: int | None, seed: int) -> float:
    first, second = (
        event.scenario.build(event.length(rounds), np.random.default_rng(seed)) for _ in range(2)
    )
    regret = play(peer.build(Encoding(first), value, seed), second, seed, event.batch)
    return regret.total / regret.uniform_total


def main(
    data: Annotated[Path, typer.Option(help="The folder of the public data.")],
    rounds: Annotated[int | None, typer.Option(min=10, help="At most this many a table.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=HELD_OUT - 1)] = 0,
) -> None:
    """Print the geometric mean of each value's regret, as a share of uniform play's."""
    tables = [event for event in events(data).values() if event.group == "tables"]
    if not tables:
        raise typer.BadParameter(f"there is no CSV file in {data / 'tables'}")
    for name, peer in PEERS.items():
        for value in peer.tried:
            mean = geometric_mean(share(peer, value, event, rounds, seed) for event in tables)
            print(f"{name}, {peer.setting} {value:g}: {mean:.3f}", flush=True)


if __name__ == "__main__":
    typer.run(main)
