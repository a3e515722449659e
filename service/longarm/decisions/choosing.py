"""Choosing arms: a pure function of a policy and some requests. It records nothing."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from longarm.common import lots
from longarm.decisions.model import ALONE, Chosen, Group
from longarm.decisions.questions import FixedOrder, Question, holdout_order, order_for_all
from longarm.experiments.settings import ExperimentSettings
from longarm.learners.base import Among, Choice, Floats, Offer, Offers
from longarm.learners.caps import capped
from longarm.learners.policy import Policy, with_floor
from longarm.learners.randomness import Randomness

_SWAPS = 2
"""Pairs of neighbours in one ranking, at the most."""


class Strategy(NamedTuple):
    """The learner's distributions, or those of what takes its place."""

    distributions: Callable[[Offers], Floats]
    among: Callable[[Offer], Among]


def choose(
    policy: Policy, strategy: Strategy, settings: ExperimentSettings, questions: Sequence[Question]
) -> list[list[Chosen]]:
    """For each question its ranking, which is usually of one arm, and then its backups."""
    choosers = [_Chooser(policy, strategy, settings, question) for question in questions]
    plain = [chooser for chooser in choosers if chooser.is_plain]
    offers = Offers.of([one.offer for one in plain])
    counts = np.array(list(map(len, offers.arms)))
    matrix = with_floor(strategy.distributions(offers), settings.floor(), counts)
    drawn = policy.draw(matrix, np.array([one.question.draw for one in plain]))
    found = zip(matrix.tolist(), drawn.tolist(), strict=True)
    return [[one.alone(*next(found))] if one.is_plain else one.group() for one in choosers]


class _Chooser:
    def __init__(
        self, policy: Policy, strategy: Strategy, settings: ExperimentSettings, question: Question
    ) -> None:
        self.policy, self.strategy = policy, strategy
        self.settings, self.question = settings, question
        shape, arms = question.shape, question.candidates.arms()
        self.offer = Offer(arms, question.context, question.pending, bool(settings.segments))
        control = holdout_order(settings, shape, arms)
        self.compared = control is not None and len(arms) > 1
        self.holdout = control is not None and self._is_held_out()
        self.order = control if self.holdout else order_for_all(settings, shape)
        is_alone = shape.positions == 1 and not (shape.backups or shape.slots)
        self.is_plain = is_alone and not (self.order or question.caps)

    def alone(self, probabilities: Sequence[float], index: int) -> Chosen:
        """The usual case, whose distributions are worked out for a whole batch at once."""
        policy, question = self.policy, self.question
        choice, draw = (
            Choice(self.offer, probabilities[: len(self.offer.arms)], index),
            question.draw,
        )
        return Chosen(question.candidates, choice, False, policy.updates, draw, self.compared)

    def group(self) -> list[Chosen]:
        shape, left = self.question.shape, list(range(len(self.offer.arms)))
        made = list(self._ranking(left))
        ranked = len(made)
        if not self.order:
            self._note_swaps(made)
        made += self._backups(left) if shape.backups else ()
        group = Group(ranked, len(made), (shape.positions, shape.backups))
        for position, chosen in enumerate(made):
            chosen.position, chosen.group = position, ALONE if group == ALONE else group
            chosen.compared = self.compared and position < ranked
        return made

    def _ranking(self, left: list[int]) -> Iterator[Chosen]:
        """It takes the places that it fills out of `left`."""
        order = self.order
        preferred = order.places(self.offer.arms) if order else []
        for position in range(order.length if order else self.question.shape.positions):
            if not (places := self._allowed(position, left)):
                return
            offer = self._offer_at(position)
            if order:
                place = next(filter(set(places).__contains__, preferred))
                yield self._by_rule(offer, places, place)
            else:
                probabilities = self._distribution(offer, places)
                # A cap stands for a capacity, which independent draws would pass in half of all
                # bursts.
                lot = np.array([self.question.draw]), position, bool(self.question.caps)
                index = self.policy.draw(np.array([probabilities]), *lot).item()
                choice = Choice(offer.only(places), probabilities, index)
                place = places[choice.index]
                yield self._chosen(places, choice)
            left.remove(place)

    def _note_swaps(self, ranking: list[Chosen]) -> None:
        """For the measure of attention. Each pair costs a distribution, so they take turns."""
        step = (len(ranking) - 2) // _SWAPS + 1
        for above in range(self.question.draw % step, len(ranking) - 1, step) if step else ():
            upper, lower = ranking[above], ranking[above + 1]
            first, second = upper.choice.arm.name, lower.choice.arm.name
            taken = {second, *(one.choice.arm.name for one in ranking[:above])}
            arms = self.offer.arms
            left = [place for place, arm in enumerate(arms) if arm.name not in taken]
            places = self._allowed(above + 1, left)
            names = [arms[place].name for place in places]
            if (swapped := upper.choice.distribution().get(second, 0.0)) and first in names:
                swapped *= self._distribution(self._offer_at(above + 1), places)[names.index(first)]
                chance = swapped / (swapped + upper.choice.probability * lower.choice.probability)
                upper.swaps, lower.swaps = (upper.swaps[0], chance), (chance, 0.0)

    def _offer_at(self, position: int) -> Offer:
        slots = self.question.shape.slots
        if slots and slots[position].context != self.offer.context:
            return replace(self.offer, context=slots[position].context)
        return self.offer

    def _allowed(self, position: int, left: list[int]) -> list[int]:
        shape, arms = self.question.shape, self.offer.arms
        if not shape.slots:
            return left.copy()
        barred = {*shape.slots[position].excluded, *self._reserved[position + 1 :]}
        return [place for place in left if arms[place].name not in barred]

    @cached_property
    def _reserved(self) -> list[str | None]:
        """A slot whose few arms could all be taken by the others has its baseline kept for it."""
        shape, names = self.question.shape, {arm.name for arm in self.offer.arms}
        return [
            baseline if len(names.difference(slot.excluded)) < shape.positions else None
            for slot, baseline in zip(shape.slots, shape.baseline, strict=True)
        ]

    def _by_rule(self, offer: Offer, places: list[int], place: int) -> Chosen:
        if self.settings.paused_on is not None:
            return self._certain(offer, [place], place)
        chosen = self._certain(offer, places, place)
        if self.settings.shadow:
            chosen.agreement = self._distribution(offer, places)[chosen.choice.index]
        return chosen

    def _backups(self, left: list[int]) -> Iterator[Chosen]:
        arms, losses = self.offer.arms, self.policy.learner.expected_losses(self.offer)
        best = [arms[place].name for place in sorted(left, key=losses.__getitem__)]
        order = FixedOrder([*(self.order.names if self.order else ()), *best], len(best))
        places = list(filter(set(left).__contains__, order.places(arms)))
        for place in places[: self.question.shape.backups]:
            yield self._certain(self.offer, left.copy(), place)
            left.remove(place)

    def _distribution(self, offer: Offer, places: list[int]) -> Sequence[float]:
        among = self._among if offer is self.offer else self.strategy.among(offer)
        probabilities: list[float] = with_floor(
            np.array(among(places)), self.settings.floor()
        ).tolist()
        if not (caps := self.question.caps):
            return probabilities
        most = [caps.get(offer.arms[place].name, 1.0) for place in places]
        return capped(probabilities, most, lambda some: among([places[at] for at in some]))

    @cached_property
    def _among(self) -> Among:
        return self.strategy.among(self.offer)

    def _certain(self, offer: Offer, places: list[int], place: int) -> Chosen:
        probabilities = [float(other == place) for other in places]
        return self._chosen(places, Choice(offer.only(places), probabilities, places.index(place)))

    def _chosen(self, places: list[int], choice: Choice) -> Chosen:
        candidates = self.question.candidates.only(places)
        return Chosen(candidates, choice, self.holdout, self.policy.updates, self.question.draw)

    def _is_held_out(self) -> bool:
        assert self.settings.holdout is not None
        if (subject := self.question.subject) is None:
            lot = Randomness(self.policy.seed, "holdout", self.question.draw)
        elif self.question.salt:
            return lots.lot(self.question.salt, subject) < self.settings.holdout.share
        else:
            lot = Randomness(self.policy.seed, f"holdout of {subject}", 0)
        return lot.uniform() < self.settings.holdout.share
