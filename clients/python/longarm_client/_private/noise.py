"""The mechanisms, which turn an outcome into the randomised value that is sent."""

import json
import math
import secrets
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, NoReturn, TypeAlias

from longarm_client._errors import PrivacyError
from longarm_client._private import samplers
from longarm_client._private.declared import Declared

Mechanism: TypeAlias = Literal["laplace", "one-bit", "subset-selection"]

_LAPLACE_STEPS = 1024
_NOT_A_NUMBER = 0.5
"""Where in the range an outcome counts as lying, if it is no number."""


@dataclass(frozen=True)
class Privacy:
    """The settings that the caller pinned. Nothing that a server says changes them."""

    epsilon: float
    low: float
    high: float
    mechanism: Mechanism
    context: Declared | None = None

    def __post_init__(self) -> None:
        if not 0 < self.epsilon < math.inf:
            raise ValueError("`epsilon` must be a finite number above 0")
        if not 0 < self.high - self.low < math.inf:
            raise ValueError("`low` and `high` must be finite, with `low` below `high`")
        if self.mechanism not in (["subset-selection"] if self.context else ["laplace", "one-bit"]):
            raise ValueError(
                '`mechanism` must be "laplace" or "one-bit", or left out with a `context`'
            )

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def check(self, experiment: str, named: object) -> None:
        """Raise unless the server has named these very settings."""
        pinned = self.as_json()
        if not (isinstance(named, dict) and all(named.get(k) == v for k, v in pinned.items())):
            raise PrivacyError(
                f"the server gives {experiment!r} the privacy {json.dumps(named)}, "
                f"but this client is pinned to {json.dumps(pinned)}",
                "privacy_mismatch",
            )

    def position(self, outcome: Any) -> float:
        """Where the outcome lies between the bounds, from 0 to 1.

        It never raises, since an error would show something of the outcome.
        """
        try:
            value = float(outcome)
        except OverflowError:
            return float(outcome > 0)
        except Exception:
            return _NOT_A_NUMBER
        if math.isnan(value):
            return _NOT_A_NUMBER
        return (min(max(value, self.low), self.high) - self.low) / (self.high - self.low)


class _Drawn:
    """All the randomness of one report, drawn before the outcome is known.

    The guarantees below hold only if no second result of `apply` is ever released.
    """

    def __init__(self, privacy: Privacy) -> None:
        self._privacy = privacy
        self._dither = secrets.randbits(53) / 2**53

    def _round(self, value: float) -> int:
        """To a neighbouring integer, without bias."""
        return math.floor(value) + (self._dither < value % 1)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a private decision cannot be copied or pickled: its noise is for one use")


class Noise(_Drawn):
    """Guarantee: for any two outcomes, the probabilities that `apply` gives a certain integer
    differ by a factor of at most exp(epsilon)."""

    def __init__(self, privacy: Privacy) -> None:
        super().__init__(privacy)
        epsilon = Fraction(privacy.epsilon)
        self._draw = (
            samplers.discrete_laplace(epsilon / _LAPLACE_STEPS)
            if privacy.mechanism == "laplace"
            else samplers.leaves_out(epsilon, symbols=2, size=1)
        )

    def apply(self, outcome: object) -> int:
        position = self._privacy.position(outcome)
        if self._privacy.mechanism == "laplace":
            return self._round(position * _LAPLACE_STEPS) + self._draw
        return self._round(position) ^ self._draw


class SubsetNoise(_Drawn):
    """Guarantee: for any two cells, arms and outcomes, the probabilities that `apply` gives a
    certain subset differ by a factor of at most exp(epsilon), whatever `symbols` and `size` are."""

    def __init__(self, privacy: Privacy, symbols: int, size: int) -> None:
        super().__init__(privacy)
        self._leaves_out = samplers.leaves_out(Fraction(privacy.epsilon), symbols, size)
        others = secrets.SystemRandom().sample(range(symbols - 1), size)
        chosen = set(others if self._leaves_out else others[1:])
        self._others = "".join("01"[symbol in chosen] for symbol in range(symbols - 1))

    def apply(self, pair: int, outcome: object) -> str:
        """A 0 or a 1 for each symbol. `pair` is the number of the cell and the arm."""
        own = 2 * pair + self._round(self._privacy.position(outcome))
        return self._others[:own] + "10"[self._leaves_out] + self._others[own:]
