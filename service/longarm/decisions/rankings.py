"""Rankings, backups and caps: arms are drawn one position at a time, from those that remain."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct, structs

from longarm.common.arrays import padded
from longarm.decisions.model import ALONE, NO_SWAPS, Group
from longarm.decisions.questions import Choices, FixedOrder, OptionalContext, RequestShape, Strategy
from longarm.experiments.candidates import Candidates
from longarm.experiments.settings import ExperimentSettings
from longarm.learners.base import SubsetDistribution
from longarm.learners.caps import capped
from longarm.learners.offers import Offer
from longarm.learners.policy import Policy, with_floor

_SWAPS = 2
"""The most pairs of neighbours in one ranking whose swap probability is computed."""


class _Position(Struct):
    places: list[int]
    """The indexes of this position's candidates among the request's."""
    context: OptionalContext
    probabilities: Sequence[float]
    index: int = 0
    agreement: float | None = None
    swaps: tuple[float, float] = NO_SWAPS

    @property
    def place(self) -> int:
        return self.places[self.index]


def fill(policy: Policy, rankings: Sequence["Ranking"]) -> Choices:
    """Draw the arms of several rankings, one position of all of them at a time."""
    for position in range(max(one.shape.positions for one in rankings)):
        # A cap stands for a capacity, which independent draws would exceed in half of all bursts.
        for is_capped in (False, True):
            alike = (one for one in rankings if bool(one.shape.caps) == is_capped)
            if drawing := [one for one in alike if one.open_position(position)]:
                matrix = padded([one.filled[-1].probabilities for one in drawing])
                draws = np.array([one.draw for one in drawing])
                indexes = policy.draw(matrix, draws, position, is_capped).tolist()
                for ranking, index in zip(drawing, indexes, strict=True):
                    ranking.take(index)
    rows = [(at, *row) for at, one in enumerate(rankings) for row in one.finish(policy)]
    return Choices(*zip(*rows, strict=True))


class Ranking:
    """The decisions of one request, while they are being chosen."""

    def __init__(
        self,
        settings: ExperimentSettings,
        strategy: Strategy,
        candidates: Candidates,
        offer: Offer,
        draw: int,
        shape: RequestShape,
        order: FixedOrder | None,
        holdout: bool,
        compared: bool,
    ) -> None:
        self._settings, self._strategy = settings, strategy
        self._candidates, self._offer, self.draw, self.shape = candidates, offer, draw, shape
        self._order, self._holdout, self._compared = order, holdout, compared
        self._preferred = order.places(offer.arms) if order else []
        self._left = list(range(len(offer.arms)))
        self.filled: list[_Position] = []

    def open_position(self, position: int) -> bool:
        """Compute the distribution of the next position. Returns False if the ranking has ended."""
        length = self._order.length if self._order else self.shape.positions
        if position >= length or position > len(self.filled):
            return False
        if not (places := self._allowed(position, self._left)):
            return False
        offer = self._offer_at(position)
        if self._order:
            self.filled.append(self._by_rule(offer, places))
        else:
            self.filled.append(_Position(places, offer.context, self._distribution(offer, places)))
        return True

    def take(self, index: int) -> None:
        self.filled[-1].index = index
        self._left.remove(self.filled[-1].place)

    def finish(self, policy: Policy) -> Iterator[tuple[Any, ...]]:
        """Yield this ranking's rows of `Choices`, without the column `request`."""
        shape, ranked = self.shape, len(self.filled)
        if not self._order:
            self._note_swaps()
        made = [*self.filled, *(self._backups(policy) if shape.backups else ())]
        group = Group(ranked, len(made), (shape.positions, shape.backups))
        is_paused = self._settings.paused_on is not None
        for position, one in enumerate(made):
            yield (
                *(self._candidates.only(one.places), one.context, one.probabilities, one.index),
                *(self._holdout, self._compared and position < ranked, is_paused, one.agreement),
                *(None if group == ALONE else group, position, one.swaps),
                shape.slots[position].name if shape.slots else None,
            )

    def _by_rule(self, offer: Offer, places: list[int]) -> _Position:
        place = next(filter(set(places).__contains__, self._preferred))
        if self._settings.paused_on is not None:
            return _certain([place], offer.context, place)
        position = _certain(places, offer.context, place)
        if self._settings.shadow:
            position.agreement = self._distribution(offer, places)[position.index]
        return position

    def _backups(self, policy: Policy) -> Iterator[_Position]:
        arms, left, context = self._offer.arms, self._left, self._offer.context
        names = list(self._order.names if self._order else ())
        if not self._strategy.draws_backups:
            losses = policy.learner.expected_losses(self._offer)
            names += [arms[place].name for place in sorted(left, key=losses.__getitem__)]
        places = {arms[place].name: place for place in left}
        fixed = [places[name] for name in dict.fromkeys(names) if name in places]
        for at in range(min(self.shape.backups, len(left))):
            if at < len(fixed):
                backup = _certain(left.copy(), context, fixed[at])
            else:
                backup = _Position(left.copy(), context, self._distribution(self._offer, left))
                row, draws = np.array([backup.probabilities]), np.array([self.draw])
                backup.index = policy.draw(row, draws, len(self.filled) + at).item()
            left.remove(backup.place)
            yield backup

    def _note_swaps(self) -> None:
        """Compute swap probabilities, from which the attention that each position gets is
        estimated.

        Each pair of neighbours costs one more distribution, so the pairs take turns across
        requests.
        """
        filled = self.filled
        step = (len(filled) - 2) // _SWAPS + 1
        for above in range(self.draw % step, len(filled) - 1, step) if step else ():
            upper, lower = filled[above], filled[above + 1]
            taken = {lower.place, *(one.place for one in filled[:above])}
            left = [place for place in range(len(self._offer.arms)) if place not in taken]
            places = self._allowed(above + 1, left)
            if lower.place not in upper.places or upper.place not in places:
                continue
            if swapped := upper.probabilities[upper.places.index(lower.place)]:
                below = self._distribution(self._offer_at(above + 1), places)
                swapped *= below[places.index(upper.place)]
                drawn = upper.probabilities[upper.index] * lower.probabilities[lower.index]
                probability = swapped / (swapped + drawn)
                upper.swaps, lower.swaps = (upper.swaps[0], probability), (probability, 0.0)

    def _offer_at(self, position: int) -> Offer:
        slots = self.shape.slots
        if slots and slots[position].context != self._offer.context:
            return structs.replace(self._offer, context=slots[position].context)
        return self._offer

    def _allowed(self, position: int, left: list[int]) -> list[int]:
        if not self.shape.slots:
            return left.copy()
        barred = {*self.shape.slots[position].excluded, *self._reserved[position + 1 :]}
        return [place for place in left if self._offer.arms[place].name not in barred]

    @cached_property
    def _reserved(self) -> list[str | None]:
        """For each slot, the baseline arm that is kept for it if other slots could take all its
        arms.
        """
        shape, names = self.shape, {arm.name for arm in self._offer.arms}
        return [
            baseline if len(names.difference(slot.excluded)) < shape.positions else None
            for slot, baseline in zip(shape.slots, shape.baseline, strict=True)
        ]

    def _distribution(self, offer: Offer, places: list[int]) -> Sequence[float]:
        among = self._among if offer is self._offer else self._strategy.among(offer)
        found: list[float] = with_floor(np.array(among(places)), self._settings.floor()).tolist()
        if not (caps := self.shape.caps):
            return found
        most = [caps.get(offer.arms[place].name, 1.0) for place in places]
        return capped(found, most, lambda some: among([places[at] for at in some]))

    @cached_property
    def _among(self) -> SubsetDistribution:
        return self._strategy.among(self._offer)


def _certain(places: list[int], context: OptionalContext, place: int) -> _Position:
    probabilities = [float(other == place) for other in places]
    return _Position(places, context, probabilities, places.index(place))
