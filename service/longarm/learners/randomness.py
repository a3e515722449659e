"""Randomness that can be derived again, so that a restart or a rebuild changes nothing."""

from functools import lru_cache
from hashlib import blake2b
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

_STRATA = 20
_LOW_64_BITS = 2**64 - 1
_FEW = 8
"""Up to this many numbers, Python's integers are quicker than an array."""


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

    def generator(self) -> np.random.Generator:
        return np.random.Generator(np.random.PCG64(self._bits(16)))

    def _bits(self, size: int) -> int:
        name = f"{self.purpose}:{self.number}".encode()
        return int.from_bytes(blake2b(name, key=self.seed, digest_size=size).digest())


def uniforms(seed: bytes, purpose: str, numbers: NDArray[np.int64]) -> NDArray[np.float64]:
    """Returns a draw from [0, 1) for each number. It depends only on the three arguments."""
    keys = _keys(seed, purpose)
    if len(numbers) <= _FEW:
        return np.array([_uniform(number, keys) for number in numbers.tolist()], float)
    values: NDArray[np.float64] = _uniform(numbers.astype(np.uint64), keys)
    return values


def stratified_uniforms(
    seed: bytes, purpose: str, numbers: NDArray[np.int64]
) -> NDArray[np.float64]:
    """Like `uniforms`, but each 20 numbers in a row have one draw in each twentieth of [0, 1)."""
    runs, places = np.divmod(numbers, _STRATA)
    strata = [_shuffled(seed, purpose, run) for run in runs.tolist()]
    stratum = np.array(strata).reshape(-1, _STRATA)[np.arange(len(numbers)), places]
    values = (stratum + uniforms(seed, purpose, numbers)) / _STRATA
    below_one: NDArray[np.float64] = np.minimum(values, 1 - 2**-53)
    return below_one


def _uniform(counter: Any, keys: tuple[int, int]) -> Any:
    """Applies SplitMix64's mixing function to an integer or an array, once with each key."""
    for key in keys:
        bits = (counter * 0x9E3779B97F4A7C15 + key) & _LOW_64_BITS
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 & _LOW_64_BITS
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & _LOW_64_BITS
        counter = bits ^ bits >> 31
    return (counter >> 11) / 2**53


@lru_cache(maxsize=1_024)
def _keys(seed: bytes, purpose: str) -> tuple[int, int]:
    return divmod(Randomness(seed, f"keys of {purpose}", 0)._bits(16), 2**64)


@lru_cache(maxsize=256)
def _shuffled(seed: bytes, purpose: str, run: int) -> NDArray[np.int64]:
    return Randomness(seed, f"strata of {purpose}", run).generator().permutation(_STRATA)


def seed_from(number: int) -> bytes:
    return blake2b(str(number).encode(), digest_size=32).digest()
