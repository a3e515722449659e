"""The parts of a chart. One template draws them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Series(NamedTuple):
    name: str
    style: str


class Tick(NamedTuple):
    at: float
    label: str


class Column(NamedTuple):
    """A vertical slice with a figure for each series, shown as a tooltip and as a table row."""

    x: float
    width: float
    heading: str
    cells: list[str]


class Bar(NamedTuple):
    style: str
    x: float
    y: float
    width: float
    height: float


class Line(NamedTuple):
    style: str
    points: list[tuple[float, float]]


@dataclass(frozen=True)
class Chart:
    series: Sequence[Series]
    x_ticks: Sequence[Tick]
    y_ticks: Sequence[Tick]
    """From the bottom up."""
    columns: Sequence[Column]
    bars: Sequence[Bar] = ()
    lines: Sequence[Line] = ()
