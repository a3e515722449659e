"""Choosing arms: a pure function of a policy and some requests. It records nothing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from longarm.decisions.model import Chosen
from longarm.experiments.candidates import Candidates
from longarm.experiments.settings import ExperimentSettings
from longarm.learners.base import Arm, Choice, Offer
from longarm.learners.caps import capped
from longarm.learners.policy import Policy, with_floor
from longarm.learners.randomness import Randomness

Strategy = Callable[[Sequence[Offer]], list[Sequence[float]]]
"""Gives each offer's distribution: the learner, or what takes its place."""


class Question(NamedTuple):
    candidates: Candidates
    context: Mapping[str, Any] | None
    subject: str | None
    pending: int
    draw: int
    """It picks the random values, so no two questions of an experiment share it."""
    caps: Mapping[str, float]


def choose(
    policy: Policy, strategy: Strategy, settings: ExperimentSettings, questions: Sequence[Question]
) -> list[Chosen]:
    is_segmented, floor = bool(settings.segments), settings.floor()
    offers = [
        Offer(one.candidates.arms(), one.context, one.pending, is_segmented) for one in questions
    ]
    choices: dict[int, Choice] = {}
    for at, (question, offer) in enumerate(zip(questions, offers, strict=True)):
        control = _control_place(settings, offer.arms)
        if control is not None and _is_held_out(policy.seed, settings, question):
            certain = [float(place == control) for place in range(len(offer.arms))]
            choices[at] = Choice(offer, certain, control)

    found = iter(strategy([offer for at, offer in enumerate(offers) if at not in choices]))

    def drawn(question: Question, offer: Offer) -> Choice:
        probabilities = with_floor(next(found), floor)
        if question.caps:
            probabilities = _within_caps(strategy, offer, probabilities, question.caps)
        # A cap stands for a capacity, which independent draws would pass in half of all bursts.
        return policy.draw(offer, probabilities, question.draw, stratified=bool(question.caps))

    return [
        Chosen(
            one.candidates,
            choices.get(at) or drawn(one, offer),
            at in choices,
            policy.updates,
            one.draw,
        )
        for at, (one, offer) in enumerate(zip(questions, offers, strict=True))
    ]


def _within_caps(
    strategy: Strategy, offer: Offer, probabilities: Sequence[float], caps: Mapping[str, float]
) -> Sequence[float]:
    def among(places: Sequence[int]) -> Sequence[float]:
        return strategy([replace(offer, arms=[offer.arms[place] for place in places])])[0]

    return capped(probabilities, [caps.get(arm.name, 1.0) for arm in offer.arms], among)


def compares_groups(settings: ExperimentSettings, arms: Sequence[Arm]) -> bool:
    """Whether a decision among these counts for the lift. In a pause there is only one."""
    holdout = settings.holdout
    return bool(holdout and len(arms) > 1 and any(arm.name == holdout.arm for arm in arms))


def _control_place(settings: ExperimentSettings, arms: Sequence[Arm]) -> int | None:
    if settings.holdout is None or settings.paused_on is not None:
        return None
    return next((at for at, arm in enumerate(arms) if arm.name == settings.holdout.arm), None)


def _is_held_out(seed: bytes, settings: ExperimentSettings, question: Question) -> bool:
    assert settings.holdout is not None
    if question.subject is None:
        lot = Randomness(seed, "holdout", question.draw)
    else:
        lot = Randomness(seed, f"holdout of {question.subject}", 0)
    return lot.uniform() < settings.holdout.share
