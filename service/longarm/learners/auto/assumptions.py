"""What a model is told about its outcomes, as opposed to what it learns from them."""

from typing import NamedTuple


class Assumptions(NamedTuple):
    contamination: float = 0.0
    """The share of reports that may be false."""
    is_private: bool = False
    """Each is a fraction plus the mechanism's noise, which is the same for all arms."""
    hides_sizes: bool = False
    """They say only whether something happened, and another model has its size."""
    sizes_from: float | None = None
    """This is that other model, and the loss when nothing happens is this."""

    @property
    def is_of_sizes(self) -> bool:
        return self.sizes_from is not None
