"""Finds which keys of the context affect the choices, and which are past the model's limits."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from longarm.learners.auto.context import features
from longarm.learners.auto.context.basis import MAX_COLUMNS
from longarm.learners.auto.hurdle import Hurdle
from longarm.learners.base import Explanation, Influence
from longarm.learners.offers import Offer, Offers

# The most arms that one explanation scores, times the number of values in each.
_MOST_WORK = 400_000
_FEWEST_OFFERS = 8
_SURE = 2.0


def explain(model: Hurdle, offers: Sequence[Offer]) -> Explanation:
    """Measures each key by permutation: how much worse are the choices when the key's value comes
    from another request? Only losses of over `_SURE` standard errors count."""
    ignored = sorted({name for offer in offers[:_FEWEST_OFFERS] for name in _ignored(model, offer)})
    offers = [offer for offer in offers if len(offer.arms) == len(offers[0].arms) > 1]
    keys = list(dict.fromkeys(key for offer in offers for key in offer.context or ()))
    if not (keys and model.main.context.is_in_use):
        return Explanation([], ignored)
    first = offers[0]
    rows_read = features.read_played([first.context], first.arms[:1])
    values = sum(len(row.arrays()[0]) for [row] in rows_read)
    offers = offers[: _MOST_WORK // (len(keys) * len(first.arms) * max(values, 1))]
    if len(offers) < _FEWEST_OFFERS:
        return Explanation([], ignored)
    means, variances, *_ = model.prediction(Offers.of(offers))
    rows, best = np.arange(len(offers)), means.argmin(axis=1)
    # The same shuffle each time, so that a report changes only when its data do.
    donors = [offers[at] for at in np.random.default_rng(0).permutation(len(offers))]
    influences = []
    for key in keys:
        swapped = [_swapped(*pair, key) for pair in zip(offers, donors, strict=True)]
        picks = model.prediction(Offers.of(swapped)).means.argmin(axis=1)
        lost = means[rows, picks] - means[rows, best]
        lost *= lost > _SURE * np.sqrt(variances[rows, picks] + variances[rows, best])
        influences.append(Influence(key, float(np.mean(lost > 0)), float(lost.mean())))
    return Explanation(sorted(influences, key=lambda one: -one.gain), ignored)


def _swapped(offer: Offer, donor: Offer, key: str) -> Offer:
    context = {name: value for name, value in (offer.context or {}).items() if name != key}
    if donor.context and key in donor.context:
        context[key] = donor.context[key]
    return replace(offer, context=context)


def _ignored(model: Hurdle, offer: Offer) -> Iterator[str]:
    """Yields the names of the offer's keys that the model does not read in full."""
    columns = model.main.context.dense.basis.keys
    sources: list[tuple[str, int, Any]] = [("context", 0, offer.context)]
    sources += [("features", features.OF_ARM, arm.features) for arm in offer.arms[:_FEWEST_OFFERS]]
    for label, side, json in sources:
        read = features.read(json, side).row.arrays()[0]
        if len(columns) == MAX_COLUMNS:
            read = read[(read & features.KIND != features.NUMBER) | np.isin(read, columns)]
        known = set(read.tolist())
        parts = (
            {f"{label}.{k}": {k: v} for k, v in json.items()}
            if isinstance(json, Mapping)
            else {label: json}
        )
        for name, part in parts.items():
            alone = features.read(part, side)
            if alone.is_cut_short or not known.issuperset(alone.row.arrays()[0].tolist()):
                yield name
