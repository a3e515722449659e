"""What such a device reads and sends. See docs/guides/privacy.md."""

from typing import Annotated, Any

from pydantic import Field, with_config
from typing_extensions import TypedDict

from longarm.common.values import Answer, ExperimentName, Strict
from longarm.decisions.batches import Items
from longarm.experiments.privacy import MOST_CELLS_TIMES_ARMS, Privacy
from longarm.experiments.settings import Objective

_LONGEST_VERSION = 1_024


class PrivatePolicy(Answer):
    version: str
    """The table itself, signed. A report brings it back, so the server stores none."""
    privacy: Privacy
    """A device checks this against its own settings."""
    keys: list[str]
    """The order of the context's keys. The last one's value changes fastest from cell to cell."""
    objective: Objective
    window_seconds: float
    arms: list[str]
    payloads: list[Any]
    """One for each of `arms`."""
    weights: list[list[int]]
    """For each cell and arm. An arm's probability is its share of its cell's total."""
    subset_size: int
    """How many symbols a report has."""


@with_config(Strict.model_config)
class PrivateReport(TypedDict):
    experiment: ExperimentName
    report_id: Annotated[str, Field(pattern=r"^private-[A-Za-z0-9_-]{22,64}$")]
    """`private-` and 22 to 64 random characters. A report that is sent again counts once."""
    version: Annotated[str, Field(max_length=_LONGEST_VERSION)]
    """That of the policy from which the arm was drawn."""
    symbols: Annotated[str, Field(pattern="^[01]+$", max_length=2 * MOST_CELLS_TIMES_ARMS)]
    """A character for each symbol, which is 1 where the symbol is in the reported subset."""


class PrivateReportBatch(Strict):
    requests: Items[PrivateReport]
