"""Choosing arms: a pure function of a policy and some requests. It records nothing."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from longarm.decisions.model import Chosen
from longarm.experiments.candidates import Candidates
from longarm.experiments.settings import ExperimentSettings
from longarm.learners.base import Arm, Choice, Offer
from longarm.learners.policy import Policy
from longarm.learners.randomness import Randomness
from longarm.statistics.allocation import Allocation


class Question(NamedTuple):
    candidates: Candidates
    context: Mapping[str, Any] | None
    subject: str | None
    pending: int
    draw: int
    """It picks the random values, so no two questions of an experiment share it."""


def choose(
    policy: Policy,
    settings: ExperimentSettings,
    questions: Sequence[Question],
    allocation: Allocation | None = None,
) -> list[Chosen]:
    """An `allocation` takes the learner's place."""
    is_segmented = bool(settings.segments)
    offers = [
        Offer(one.candidates.arms(), one.context, one.pending, is_segmented) for one in questions
    ]
    choices: dict[int, Choice] = {}
    for at, (question, offer) in enumerate(zip(questions, offers, strict=True)):
        control = _control_place(settings, offer.arms)
        if control is not None and _is_held_out(policy.seed, settings, question):
            certain = [float(place == control) for place in range(len(offer.arms))]
            choices[at] = Choice(offer, certain, control)

    others = [offer for at, offer in enumerate(offers) if at not in choices]
    draws = [question.draw for at, question in enumerate(questions) if at not in choices]
    if allocation:
        spreads = [allocation.probabilities([arm.name for arm in one.arms]) for one in others]
        drawn = iter(policy.draw(others, spreads, draws, settings.floor()))
    else:
        drawn = iter(policy.choose(others, draws, settings.floor()))
    return [
        Chosen(question.candidates, choices.get(at) or next(drawn), at in choices, policy.updates)
        for at, question in enumerate(questions)
    ]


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
