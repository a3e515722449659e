"""A hurdle model for outcomes that are usually zero, such as revenue.

An order's amount is far noisier than the fact of the order, and is often alike in all arms. So the
main model learns whether an event happens, and a second model learns the event's size. The expected
loss is their product. Other kinds of outcome use only the main model.
"""

from collections import Counter
from copy import deepcopy
from dataclasses import dataclass, field
from statistics import median_low

import numpy as np
from msgspec.structs import replace

from longarm.learners.auto.assumptions import Assumptions
from longarm.learners.auto.block import Block
from longarm.learners.auto.constants import C
from longarm.learners.auto.exploration import ExplorationState, Prediction
from longarm.learners.auto.forecasting import exploration_state_of, predict
from longarm.learners.auto.incomplete import IncompleteOutcomes
from longarm.learners.auto.model import MAX_BLOCK, LossModel
from longarm.learners.base import Treatment
from longarm.learners.offers import Offers

_MOST_CONTAMINATION = 0.45


@dataclass
class Hurdle:
    main: LossModel = field(default_factory=LossModel)
    sizes: LossModel | None = None
    """The model of sizes. It starts when two events differ in size, so clicks never need it."""
    nothing: float | None = None
    """The loss that means that nothing happened, or None if the outcomes have no such value."""
    typical: float | None = None
    """The loss that the main model is given for every event, in place of its real size."""
    opening: Block | None = field(default_factory=Block)
    """The first outcomes, which are kept until they show whether one value dominates."""
    left: int = C.opening
    """The number of outcomes left in this stretch. The kind of outcome is checked after each."""
    stretch: int = C.opening
    events: int = 0
    """The number of events in this stretch."""
    event_rate: float = 1.0
    """The share of outcomes that were events in recent stretches."""
    incomplete: IncompleteOutcomes = field(default_factory=IncompleteOutcomes)

    @property
    def models(self) -> list[LossModel]:
        return [self.main, self.sizes] if self.sizes else [self.main]

    @property
    def exploration_state(self) -> ExplorationState:
        return min(map(exploration_state_of, self.models), key=lambda one: one.steadiness)

    def prediction(self, offers: Offers) -> Prediction:
        main = predict(self.main, offers)
        if not (self.sizes and self.sizes.outcomes):
            return main
        assert self.nothing is not None
        assert self.typical is not None
        sizes, unit = predict(self.sizes, offers), self.typical - self.nothing
        rates, ratios = (main.means - self.nothing) / unit, (sizes.means - self.nothing) / unit
        loadings = ratios[..., None] * main.loadings, rates[..., None] * sizes.loadings
        return Prediction(
            self.nothing + rates * ratios * unit,
            (ratios**2 + sizes.variances / unit**2) * main.variances + rates**2 * sizes.variances,
            np.concatenate(loadings, axis=2),
            ratios**2 * main.noises + np.abs(rates) * sizes.noises,
            main.probes + sizes.probes,
            np.maximum(main.improvement_ratios, sizes.improvement_ratios),
        )

    def take(self, block: Block, assumptions: Assumptions) -> dict[int, Treatment]:
        """Learns the outcomes, and returns the treatment of each outlier by its index."""
        treated: dict[int, Treatment] = {}
        start = 0
        while start < len(block):
            part = block.between(start, start + self.left)
            if self.opening is not None:
                self.opening.extend(part)
            for at, treatment in self._learn(part, assumptions).items():
                treated[start + at] = treatment
            start, self.left = start + len(part), self.left - len(part)
            if not self.left:
                self._end_stretch(assumptions)
        return treated

    def _learn(self, block: Block, assumptions: Assumptions) -> dict[int, Treatment]:
        if (nothing := self.nothing) is None:
            return self.main.take(block, assumptions)
        losses = block.losses
        events = [at for at, loss in enumerate(losses) if loss != nothing]
        if self.typical is None and events:
            self.typical = losses[events[0]]
        if self.sizes is None:
            odd = next((at for at in events if losses[at] != self.typical), None)
            self.main.take(block.between(0, len(block) if odd is None else odd), assumptions)
            if odd is None:
                return {}
            self.sizes = LossModel(origin=self.typical or 0.0, noise=deepcopy(self.main.noise))
            later = self._learn(block.between(odd, len(block)), assumptions)
            return {odd + at: treatment for at, treatment in later.items()}

        self.events += len(events)
        treated, flat = {}, losses
        if events:
            # All false feedback counts as events, so its share of the events is larger.
            share = min(assumptions.contamination / self.event_rate, _MOST_CONTAMINATION)
            found = self.sizes.take(block.take(events), Assumptions(share, sizes_from=nothing))
            treated, flat = {events[at]: one for at, one in found.items()}, [nothing] * len(losses)
            for at in events:
                if treated.get(at) is not Treatment.SKIPPED and self.typical is not None:
                    flat[at] = self.typical
        self.main.take(replace(block, losses=flat), Assumptions(hides_sizes=True))
        return treated

    def _end_stretch(self, assumptions: Assumptions) -> None:
        if (opening := self.opening) is not None:
            self.opening = None
            [(commonest, count)] = Counter(opening.losses).most_common(1)
            if count > C.nothing_share * len(opening) and not assumptions.is_private:
                events = [loss for loss in opening.losses if loss != commonest]
                self.main, self.nothing = LossModel(), commonest
                self.typical = median_low(events) if events else None
                self.event_rate = (len(events) + 1) / (len(opening) + 1)
                self._learn(opening, assumptions)
        elif self.sizes and self.events == self.stretch >= C.settling:
            # Every outcome is now an event, so the model of sizes becomes the main model.
            self.main, self.sizes, self.nothing = self.sizes, None, None
        elif self.sizes:
            self.event_rate = (self.event_rate + (self.events + 1) / (self.stretch + 1)) / 2
        self.stretch = self.left = min(2 * self.stretch, MAX_BLOCK)
        self.events = 0
