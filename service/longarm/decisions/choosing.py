"""Choosing arms: a pure function of a policy and some requests. It records nothing."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from longarm.decisions.model import Chosen
from longarm.experiments.candidates import Candidates
from longarm.experiments.settings import ExperimentSettings
from longarm.learners.base import Arm, Choice, Offer
from longarm.learners.policy import Policy
from longarm.learners.randomness import Randomness


class Question(NamedTuple):
    candidates: Candidates
    context: Mapping[str, Any] | None
    subject: str | None
    pending: int
    draw: int
    """It picks the random values, so no two questions of an experiment share it."""


def choose(
    policy: Policy, settings: ExperimentSettings, questions: Sequence[Question]
) -> list[Chosen]:
    offers = [Offer(one.candidates.arms(), one.context, one.pending) for one in questions]
    choices: dict[int, Choice] = {}
    for at, (question, offer) in enumerate(zip(questions, offers, strict=True)):
        control = control_place(settings, offer.arms)
        if control is not None and _is_held_out(policy.seed, settings, question):
            certain = [float(place == control) for place in range(len(offer.arms))]
            choices[at] = Choice(offer, certain, control)

    learners = [at for at in range(len(offers)) if at not in choices]
    draws = [questions[at].draw for at in learners]
    drawn = iter(policy.choose([offers[at] for at in learners], draws, settings.floor()))
    return [
        Chosen(question.candidates, choices.get(at) or next(drawn), at in choices, policy.updates)
        for at, question in enumerate(questions)
    ]


def control_place(settings: ExperimentSettings, arms: Sequence[Arm]) -> int | None:
    """None where the groups cannot be compared: the control is not offered, or in a pause."""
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
