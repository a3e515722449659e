"""Randomness that can be derived again, so that a restart or a rebuild changes nothing."""

from functools import lru_cache
from hashlib import blake2b

import numpy as np
from msgspec import Struct

_STRATA = 20


class Randomness(Struct):
    """The random values that belong to one seed, purpose and sequence number.

    Asking twice gives the same values twice. Nothing is computed until it is asked for.
    """

    seed: bytes
    purpose: str
    number: int

    def after(self, steps: int) -> "Randomness":
        return Randomness(self.seed, self.purpose, self.number + steps)

    def uniform(self) -> float:
        """One draw from [0, 1), at a small fraction of the cost of `generator`."""
        return (self._bits(8) >> 11) / 2**53

    def stratified(self) -> float:
        """As uniform, but each run of 20 numbers has one in each twentieth of the range."""
        run, place = divmod(self.number, _STRATA)
        value = (_shuffled(self.seed, self.purpose, run)[place] + self.uniform()) / _STRATA
        return min(value, 1 - 2**-53)

    def generator(self) -> np.random.Generator:
        return np.random.Generator(np.random.PCG64(self._bits(16)))

    def _bits(self, size: int) -> int:
        name = f"{self.purpose}:{self.number}".encode()
        return int.from_bytes(blake2b(name, key=self.seed, digest_size=size).digest())


@lru_cache(maxsize=256)
def _shuffled(seed: bytes, purpose: str, run: int) -> list[int]:
    return list(
        Randomness(seed, f"strata of {purpose}", run).generator().permutation(_STRATA).tolist()
    )


def seed_from(number: int) -> bytes:
    return blake2b(str(number).encode(), digest_size=32).digest()
