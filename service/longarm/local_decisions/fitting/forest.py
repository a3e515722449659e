"""A small forest of regression trees that imitates the learner's probabilities."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from longarm.local_decisions.fitting.conditions import Conditions, Example, FeatureKey, conditions
from longarm.local_decisions.fitting.trees import GrownTree, grow
from longarm.local_decisions.policy import Feature, PolicyModel, Tree

Array = NDArray[np.float64]

_TREES = 8
_LEAVES = 96
_VOTES = 20
"""The votes of each leaf. Few votes keep the policy short, and the smallest probability well above
0.
"""
_POWERS = (1, 2, 3, 4)
_NO_DIFFERENCE = 0.01


def fit(
    examples: Sequence[Example],
    rows: Array,
    salt: str,
    keeps_means: bool,
) -> PolicyModel:
    """Fit the model to `rows`, which has the learner's probabilities for each example.

    `keeps_means` preserves each arm's overall share, which matters under a cap or a limit.
    """
    shares = rows.min(axis=0)
    rest = 1 - shares.sum()
    if rest < _NO_DIFFERENCE or not (found := conditions(examples, salt)).features:
        return PolicyModel(shares=rows.mean(axis=0).tolist(), features=[], trees=[], power=1)

    targets, rng = (rows - shares) / rest, np.random.default_rng(0)
    holds, small = found.below.astype(np.float32), targets.astype(np.float32)
    grown = [grow(holds, small, _LEAVES, rng) for _ in range(_TREES)]
    votes, features, trees = np.zeros_like(targets), dict[FeatureKey, int](), []
    for one in grown:
        counts = _whole(np.array([targets[leaf].mean(axis=0) for leaf in one.leaves]), rng)
        for leaf, own in zip(one.leaves, counts, strict=True):
            votes[leaf] += own
        trees.append(_published(one, counts, found, features))
    return PolicyModel(
        shares=shares.tolist(),
        features=[Feature(path=list(path), category=category) for path, category in features],
        trees=trees,
        power=1 if keeps_means else _power(votes, targets),
    )


def _whole(shares: Array, rng: np.random.Generator) -> NDArray[np.int64]:
    """Round each row to `_VOTES` whole votes, without bias."""
    ends = np.minimum(
        np.floor(_VOTES * shares.cumsum(axis=1) + rng.random((len(shares), 1))), _VOTES
    )
    ends[:, -1] = _VOTES
    return np.array(np.diff(ends, prepend=0), np.int64)


def _power(votes: Array, targets: Array) -> int:
    """Averaging trees flattens the probabilities. Find the lowest power that sharpens them back."""

    def concentration(weights: Array) -> float:
        return float(np.mean((weights**2).sum(axis=1) / weights.sum(axis=1) ** 2))

    wanted = concentration(targets) - _NO_DIFFERENCE
    return next((power for power in _POWERS if concentration(votes**power) >= wanted), _POWERS[-1])


def _published(
    tree: GrownTree, votes: NDArray[np.int64], found: Conditions, features: dict[FeatureKey, int]
) -> Tree:
    """Convert a tree to its published form, and add any features that are new to `features`."""
    leaves = [
        [n for arm, count in enumerate(row) if count for n in (arm, count)]
        for row in votes.tolist()
    ]
    return Tree(
        features=[features.setdefault(found.features[at], len(features)) for at, *_ in tree.splits],
        thresholds=[found.thresholds[at] for at, *_ in tree.splits],
        below=[yes for _, yes, _ in tree.splits],
        otherwise=[no for _, _, no in tree.splits],
        leaves=leaves,
    )
