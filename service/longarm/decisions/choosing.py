"""Chooses arms, as a pure function of a policy and some requests. Nothing is recorded here."""

from collections.abc import Sequence

import numpy as np

from longarm.common.arrays import Floats
from longarm.decisions.questions import (
    ChoiceRequests,
    Choices,
    FixedOrder,
    RequestShape,
    Strategy,
    holdout_order,
    order_for_all,
)
from longarm.decisions.rankings import Ranking, fill
from longarm.experiments.model import Experiment
from longarm.learners.offers import Offer, Offers
from longarm.learners.policy import Policy, with_floor
from longarm.learners.randomness import Randomness, uniforms
from longarm_client._hashing import hash_bucket


def choose(
    experiment: Experiment, policy: Policy, strategy: Strategy, requests: ChoiceRequests
) -> Choices:
    """Choose the arms for a batch of requests.

    The batch must not mix requests for which `asks_for_one` is true with other requests.
    """
    settings, shape = experiment.settings, requests.shapes[0]
    orders, holdout, compared = _rules(experiment, requests)
    if asks_for_one(shape):
        return _one_each(experiment, policy, strategy, requests, orders, holdout, compared)

    rankings = []
    for at, candidates in enumerate(requests.candidates):
        pending, draw = int(requests.pending[at]), int(requests.draws[at])
        offer = Offer(candidates.arms, requests.contexts[at], pending)
        rules = requests.shapes[at], orders[at], holdout[at], compared[at]
        rankings.append(Ranking(settings, strategy, candidates, offer, draw, *rules))
    return fill(policy, rankings)


def asks_for_one(shape: RequestShape) -> bool:
    return shape.positions == 1 and not (shape.backups or shape.slots or shape.caps)


def _rules(
    experiment: Experiment, requests: ChoiceRequests
) -> tuple[Sequence[FixedOrder | None], Sequence[bool], Sequence[bool]]:
    """Work out which requests bypass the learner because of a pause, shadow mode or the holdout.

    Returns three columns: the fixed order of arms that each request gets, if any; whether the
    request is in the holdout; and whether it counts towards the lift.
    """
    settings, shapes = experiment.settings, requests.shapes
    nobody = [False] * len(shapes)
    if settings.paused_on is not None or settings.shadow:
        return [order_for_all(settings, shape) for shape in shapes], nobody, nobody
    if settings.holdout is None:
        return [None] * len(shapes), nobody, nobody

    # Requests that use the configured arms share these objects, so the work is done once.
    keys = list(zip(map(id, shapes), map(id, requests.candidates), strict=True))
    distinct = dict(zip(keys, zip(shapes, requests.candidates, strict=True), strict=True))
    found = {
        key: holdout_order(settings, shape, one.arms) for key, (shape, one) in distinct.items()
    }
    controls = [found[key] for key in keys]
    in_holdout = _group_draws(experiment, requests) < settings.holdout.share
    orders = [
        one if held else None for one, held in zip(controls, in_holdout.tolist(), strict=True)
    ]
    pairs = zip(controls, requests.candidates, strict=True)
    compared = [control is not None and len(one.arms) > 1 for control, one in pairs]
    return orders, [order is not None for order in orders], compared


def _group_draws(experiment: Experiment, requests: ChoiceRequests) -> Floats:
    """The uniform number that decides each request's group. A subject's number never changes."""
    salt, seed = experiment.salt(), experiment.seed
    values = uniforms(seed, "holdout", requests.draws)
    for at, subject in enumerate(requests.subjects):
        if subject is not None and salt:
            values[at] = hash_bucket(salt, subject)
        elif subject is not None:
            values[at] = Randomness(seed, f"holdout of {subject}", 0).uniform()
    return values


def _one_each(
    experiment: Experiment,
    policy: Policy,
    strategy: Strategy,
    requests: ChoiceRequests,
    orders: Sequence[FixedOrder | None],
    holdout: Sequence[bool],
    compared: Sequence[bool],
) -> Choices:
    """Choose one arm for each request, from one matrix of probabilities."""
    settings, candidates = experiment.settings, list(requests.candidates)
    arms = [one.arms for one in candidates]
    counts, is_paused = list(map(len, arms)), settings.paused_on is not None
    agreement: list[float | None] = [None] * len(arms)
    if is_paused:
        probabilities, indexes = [[1.0]] * len(arms), [0] * len(arms)
    else:
        offers = Offers(arms, requests.contexts, requests.pending)
        is_ragged = min(counts) < max(counts)
        matrix = strategy.distributions(offers)
        matrix = with_floor(matrix, settings.floor(), np.array(counts) if is_ragged else None)
        probabilities, indexes = _as_lists(matrix), policy.draw(matrix, requests.draws).tolist()
        if is_ragged:
            probabilities = [row[:count] for row, count in zip(probabilities, counts, strict=True)]

    for at, order in [(at, order) for at, order in enumerate(orders) if order]:
        place = order.first_place(arms[at])
        if is_paused:
            candidates[at] = candidates[at].only([place])
        else:
            agreement[at] = probabilities[at][place] if settings.shadow else None
            probabilities[at], indexes[at] = _certain(place, counts[at]), place
    made = candidates, requests.contexts, probabilities, indexes
    return Choices.one_each(*made, holdout, compared, [is_paused] * len(arms), agreement)


def _as_lists(matrix: Floats) -> list[list[float]]:
    """Convert to lists. Without a context all rows are equal, so they share one list."""
    if len(matrix) > 1 and (matrix[-1] == matrix[0]).all() and (matrix == matrix[0]).all():
        return [matrix[0].tolist()] * len(matrix)
    rows: list[list[float]] = matrix.tolist()
    return rows


def _certain(place: int, count: int) -> list[float]:
    row = [0.0] * count
    row[place] = 1.0
    return row
