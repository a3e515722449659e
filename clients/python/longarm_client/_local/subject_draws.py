"""Draws a subject's arm with a hash, so that every process gives them the same arm."""

from math import inf, log2
from struct import Struct

from longarm_client._hashing import mix, text_hash


class SubjectDraws:
    """Draws an arm by a race between exponential waiting times.

    Each arm's time comes from a hash, with the arm's probability as its rate, and the shortest time
    wins. A change of the probabilities or of the candidates therefore moves few subjects.
    """

    def __init__(self, salt: str, arms: list[str], window_seconds: float) -> None:
        self._salt, self._window_seconds = salt, window_seconds
        # The arms' hashes are packed into one integer, so that one call mixes them all.
        self._layout = Struct(f"<{len(arms)}Q")
        self._arms = self._side_by_side([text_hash(salt, arm) for arm in arms])
        self._ones = self._side_by_side([1] * len(arms))
        self._mask = self._ones * 0xFFFFFFFF

    def draw(self, subject: str, now: float, places: list[int], probabilities: list[float]) -> int:
        """The index of the subject's arm among the candidates."""
        # The hash changes with every window, so that a subject's next decision is a fresh draw.
        seed = text_hash(self._salt, f"{int(now / self._window_seconds)} {subject}")
        mixed = mix(seed * self._ones ^ self._arms, self._mask)
        hashes = self._layout.unpack(mixed.to_bytes(self._layout.size, "little"))
        waits = [
            (32.0 - log2(hashes[places[index]] + 0.5)) / probability if probability else inf
            for index, probability in enumerate(probabilities)
        ]
        return waits.index(min(waits))

    def _side_by_side(self, numbers: list[int]) -> int:
        return int.from_bytes(self._layout.pack(*numbers), "little")
