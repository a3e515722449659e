"""What a model is told about its outcomes, as opposed to what it learns from them."""

from typing import NamedTuple


class Assumptions(NamedTuple):
    contamination: float = 0.0
    """The share of feedback that may be false."""
    is_private: bool = False
    """Each outcome is a fraction plus privacy noise, which is the same for all arms."""
    hides_sizes: bool = False
    """The outcomes say only whether an event happened. A second model learns the events' sizes."""
    sizes_from: float | None = None
    """Set for the model of sizes: the loss of a decision in which nothing happened."""

    @property
    def is_of_sizes(self) -> bool:
        return self.sizes_from is not None
