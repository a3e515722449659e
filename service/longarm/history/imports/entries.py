"""Turns imported rows into log entries, so that readers take them as they take any others."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import structs

from longarm.decisions.model import (
    OBJECTIVE,
    Decision,
    Group,
    LogEntry,
    LoggedChoice,
    OutcomeChange,
    OutcomeDelta,
    Received,
)
from longarm.decisions.readers.entries import Entries
from longarm.experiments.candidates import ArmSet, Candidates
from longarm.experiments.terms import MetricTerms
from longarm.history.imports.model import ImportedRow, Learned
from longarm.learners.offers import Arm, Features

_UNKNOWN = Learned(in_order=False)


class ImportReader:
    """Converts the rows of one import. `arms` have the features that they had when it ended."""

    def __init__(
        self, arms: Sequence[Arm], metrics: Mapping[str, MetricTerms] | None = None
    ) -> None:
        self._all, self._metrics = Candidates.of(ArmSet(arms, b"", 0)), metrics or {}
        self._places = {arm.name: at for at, arm in enumerate(arms)}

    def entries(self, rows: Sequence[ImportedRow]) -> Entries:
        return Entries([entry for row in rows for entry in self._entries(row)])

    def _entries(self, row: ImportedRow) -> Iterator[LogEntry]:
        decision = self.decision(row)
        if row.outcome is not None:
            yield decision
        if row.metrics:
            yield OutcomeChange(decision, 0, OutcomeDelta({}, row.metrics))

    def decision(self, row: ImportedRow) -> Decision:
        learned = row.learned or _UNKNOWN
        candidates, index = self._candidates(row)
        position, result = (row.position or 1) - 1, row.outcome or 0.0
        ranked = position if row.backup else position + 1 + learned.ranked
        taught = result if learned.outcome is None else learned.outcome
        choice = LoggedChoice(
            token=0,
            default=taught if row.defaulted else learned.default,
            sums=False,
            holdout=row.holdout,
            first=False,
            public=False,
            compared=False,
            policy_version=learned.version,
            request_id=None,
            payload=None,
            context=row.context or None,
            arm_set=b"",
            selection=None,
            probabilities=row.probabilities or _spread(row, index, len(candidates.arms)),
            index=index,
            pending=learned.pending,
            metrics=self._metrics,
            agreement=0.0 if row.shadow else None,
            group=Group(ranked, max(ranked, position + 1)) if row.position else None,
            swaps=(learned.swaps[0], learned.swaps[1]),
            slot="imported" if learned.has_slot else None,
            repeats_offer=not learned.taught,
        )
        # As with stand-ins, the learner may have been taught a different value than the totals
        # count.
        for_learner = Received({} if row.defaulted else {OBJECTIVE: taught}, learned.scale)
        received = Received({OBJECTIVE: result}, with_stand_ins=for_learner)
        if row.sample_rate or row.metric_sample_rates:
            rates = {**(row.metric_sample_rates or {}), OBJECTIVE: row.sample_rate or 1.0}
            for_learner = structs.replace(for_learner, rates=rates)
            received = structs.replace(received, with_stand_ins=for_learner, rates=rates)
        # Any time other than 0 tells readers that the rows are in the order of time.
        made_at = int(learned.in_order)
        return Decision(
            0, made_at, 0, "settled", None, position, choice, candidates, row.arm, received
        )

    def _candidates(self, row: ImportedRow) -> tuple[Candidates, int]:
        if not row.arms:
            return self._all, self._places[row.arm]
        arms = [self._arm(arm.name, arm.features) for arm in row.arms]
        return Candidates.of(ArmSet(arms, b"", 0)), [arm.name for arm in arms].index(row.arm)

    def _arm(self, name: str, features: Features | None) -> Arm:
        is_known = features is None and name in self._places
        return self._all.arms[self._places[name]] if is_known else Arm(name, features)


def _spread(row: ImportedRow, index: int, count: int) -> list[float]:
    """A full distribution for a row that lacks one. The rest is spread evenly over the
    other arms.
    """
    probability = row.probability if row.probability and count > 1 else 1 / count
    probabilities = [(1 - probability) / max(count - 1, 1)] * count
    probabilities[index] = probability
    return probabilities
