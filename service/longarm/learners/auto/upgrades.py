"""Converts the state that the first version of `auto` stored.

Its arms' sums carry over. Its regression had other terms, so it is carried over as outcomes: rows
are drawn from the features that it knew, each with the loss that it predicted.
"""

from typing import Any

import numpy as np

from longarm.learners.auto import arms as of
from longarm.learners.auto import tails
from longarm.learners.auto.arrays import Array
from longarm.learners.auto.constants import C
from longarm.learners.auto.context import features
from longarm.learners.auto.context.features import CATEGORY, NUMBER, OF_ARM, SPARSE, Row
from longarm.learners.auto.context.regression import Evidence
from longarm.learners.auto.model import Model
from longarm.learners.auto.noise import Noise
from longarm.learners.base import State
from longarm.learners.randomness import Randomness

_NO_FEATURE = "\0 "
_RANDOMNESS = Randomness(b"upgrade", "auto", 0)


def from_version_1(state: State) -> State:
    old = state["roster"]
    if not (state["ruler"] and old["names"]):  # It had not yet seen ten different outcomes.
        return Model().dump()
    unit, radius = state["ruler"]["unit"], state["ruler"]["unit"] * state["noise"]["radius"]
    centres, noises, counts = old["body"][:, :3].T * [[unit], [unit**2], [1]]
    typical = float(np.median(centres))
    model = Model(
        outcomes=state["noise"]["outcomes"],
        origin=state["ruler"]["origin"] + unit * state["level"]["now"] + typical,
        noise=Noise(radius, radius, np.full(C.block, radius / 2), np.full(2, radius / 2)),
    )
    model.arms.admit(old["names"], 0)
    model.arms.familiarity = old["population"]["familiarity"]
    sums, pulls = model.arms.sums[:, -1], old["tail"][:, 0]
    sums[:, of.WEIGHT], sums[:, of.TOTAL] = counts, counts * (centres - typical)
    sums[:, of.PULLS], sums[:, of.SQUARES] = pulls, pulls * noises
    # An arm that it had finished searching is not searched again.
    sums[:, of.EXPLORED] = pulls + 2 * C.search * (1 - old["belief"][:, 2])
    for (row, band), tally in zip(old["bands"].tolist(), old["tallies"].tolist(), strict=True):
        at = min(abs(band), tails.SIZES) - 1 + tails.SIZES * (band > 0)
        sums[row, [of.COUNTS.start + at, of.EXCESS.start + at]] += tally[0], unit * tally[1]
    if state["context"]["terms"]:
        _teach(
            model, state["context"], unit, dict(zip(old["names"], centres - typical, strict=True))
        )
    # Which tails to believe depends on the settings, so the old judgement stands until a review.
    model.revise(contamination=0.5)
    beliefs = model.beliefs
    beliefs.centres[:-1] = sums[:, of.TOTAL] / counts
    beliefs.means[:-1] = beliefs.centres[:-1] + unit * old["belief"][:, 0] - centres
    beliefs.variances[:-1] = unit**2 * old["belief"][:, 1]
    return model.dump()


def _teach(model: Model, old: State, unit: float, centres: dict[str, float]) -> None:
    terms, stored = old["terms"], old["moments"]
    moments = np.zeros((len(stored["idle"]), len(terms) + 2, len(terms) + 2))
    triangle = np.tri(len(terms) + 2, dtype=bool)
    moments[:, triangle] = moments.mT[:, triangle] = stored["triangles"]
    of_arm = np.array([False, *(arm[0] != _NO_FEATURE for _, arm in terms)])
    priors = np.maximum(old["relevance"] * [np.ones(len(of_arm)), ~of_arm], 1e-9)
    slopes = unit * Evidence(moments, priors, of_arm).fit.coefficients[:, 1:]
    total = moments.sum(axis=0)
    if (count := int(min(total[0, 0], C.long)) // 2) < C.run:
        return

    rng = _RANDOMNESS.generator()
    rows, values = _draw(old, total / total[0, 0], count, rng)
    arms = rng.permutation(np.resize(list(centres), count)).tolist()
    effects = np.vecdot(values, slopes[[stored["groups"].get(arm, 0) for arm in arms]])
    bases = np.array([centres[arm] for arm in arms])
    # Each row comes twice, with a little noise once each way, which moves no mean.
    noise = np.tile([1, -1], C.block // 2) * unit * old["noise_variance"] ** 0.5 / C.spacing
    for start in range(0, count, C.block // 2):
        at = np.arange(start, min(start + C.block // 2, count)).repeat(2)
        played = model.context.meet([rows[i] for i in at], [arms[i] for i in at])
        residuals = effects[at] + noise[: len(at)] - played.effects
        familiarity, randomness = model.arms.familiarity, _RANDOMNESS.after(start)
        model.context.learn(played, bases[at], residuals, model.noise, familiarity, randomness)
    model.context.dense.misses = unit**2 * old["noise_variance"]
    offsets = effects - model.context.meet(rows, arms).effects
    own = {arm: offsets[np.array(arms) == arm] for arm in model.context.dense.groups}
    model.arms.shift({arm: float(own.get(arm, offsets).mean()) for arm in centres})


def _draw(
    old: State, means: Array, count: int, rng: np.random.Generator
) -> tuple[list[Row], Array]:
    """Rows of features, and for each the values of the old terms."""
    names = {name for tracker in old["scouts"] for name in tracker["counts"]}
    scaled: dict[tuple[str, int], Array] = {
        (_NO_FEATURE, side): np.ones(count) for side in (0, OF_ARM)
    }
    found: list[dict[int, float]] = [{} for _ in range(count)]
    for at, (context, arm) in enumerate(old["terms"], 1):
        if _NO_FEATURE not in (context[0], arm[0]):
            continue
        (name, centre, scale), side = (arm, OF_ARM) if context[0] == _NO_FEATURE else (context, 0)
        key, mean = _key(name, side, names), means[0, at]
        if is_number := "\0#" in name:
            drawn = rng.normal(mean, max(means[at, at] - mean**2, 0) ** 0.5, count)
        else:
            drawn = 1.0 * (rng.random(count) < mean)
        scaled[name, side] = drawn
        for row, value in zip(found, drawn.tolist(), strict=True):
            if is_number or value:
                row[key] = centre + scale * value
    blank: Any = np.zeros(count)
    values = [
        scaled.get((c[0], 0), blank) * scaled.get((a[0], OF_ARM), blank) for c, a in old["terms"]
    ]
    return [Row.of(row) for row in found], np.column_stack(values)


def _key(name: str, side: int, names: set[str]) -> int:
    """An old name is a path and a NUL, and then `=` and a category, or `#` and any position."""
    path, part = name.split("\0", 1)
    if part[0] == "=":
        is_code = part[1:].lstrip("-").isdecimal() and f"{path}\0#" in names
        return features.category_key(path, part[1:], SPARSE if is_code else CATEGORY, side)
    if part == "#":
        return features.field_key(path, NUMBER, side)
    return int(features.position_keys(path, int(part[1:]) + 1, side)[-1])
