"""Scores each arm, and some learners and rules, on a log that is fed in one decision at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from msgspec import Struct, convert, field

from longarm.common.errors import InvalidRequestError
from longarm.decisions.model import OBJECTIVE, Decision
from longarm.experiments.settings import ExperimentSettings
from longarm.history.evaluations.limit_use import LimitUsage
from longarm.learners.auto.learner import Auto
from longarm.learners.base import LearnerSettings, UnsuitableError
from longarm.learners.offers import Choice, Offer, Offers
from longarm.learners.outcomes import Outcome, Outcomes
from longarm.learners.policy import Policy
from longarm.learners.randomness import seed_from
from longarm.learners.thinning import Thinning
from longarm.reports.wording import listed
from longarm.verdict.evaluation.arms import (
    LEAST_SHOWN,
    ArmValue,
    Evaluation,
    EvaluationLimit,
    Evaluator,
    PolicyValue,
)
from longarm.verdict.evaluation.policies import PolicyEstimate, PolicySums
from longarm.verdict.evaluation.sorted_logs import Sorting

_SEED = seed_from(0)
_MOST_UNKNOWN = 0.1
"""A policy gets no estimate if more than this share of its choices never occur in the log."""
_SLIGHTLY_UNKNOWN = 0.01
_PAST_LIMIT = 1.05
_SELDOM = 0.25
"""An arm counts as seldom played below this fraction of an even share."""
_MOST_UNLEARNED = 0.02
"""The share of rounds by which a learner's tries of seldom played arms may exceed the log's."""


class _Tally(Struct):
    sums: dict[str, PolicySums]
    sorting: Sorting
    wanted: dict[str, dict[str, float]] = {}
    """By learner and arm, the sum of its probabilities."""
    rounds: int = 0
    origin: float = 0.0
    """The first outcome. Outcomes are measured from it, to keep the sums precise around a large
    mean.
    """
    thinning: Thinning = field(default_factory=Thinning)
    arms_use: dict[str, LimitUsage] = {}
    policies_use: dict[str, LimitUsage] = {}


class Scorer:
    def __init__(
        self,
        settings: ExperimentSettings,
        learners: Sequence[LearnerSettings],
        rules: Sequence[str],
        is_own_log: bool = False,
    ) -> None:
        """`settings` say what an outcome means. With `is_own_log`, they are also what
        made the log.
        """
        self._settings, self._rules, self._arms = settings, list(dict.fromkeys(rules)), Evaluator()
        self._learners = {
            _label(one): Policy(settings.model_copy(update={"learner": one}).build_learner(), _SEED)
            for one in learners
        }
        self._own = _label(settings.learner) if is_own_log else None
        self._limits = settings.limits()
        self._predictor = Auto(settings.learner.false_feedback_share)
        self._model = Policy(self._predictor, _SEED)
        names = [*self._learners, *map(_rule_label, self._rules)]
        self._tally = _Tally({name: PolicySums() for name in names}, Sorting())

    def leave_out(self, reason: str) -> None:
        self._arms.leave_out(reason)

    def add(
        self,
        decision: Decision,
        outcome: float,
        choices: Mapping[str, Any],
        lists_offer: bool = True,
    ) -> None:
        """Score a settled decision. `choices` has the arm that each rule would have played.

        If `lists_offer` is false, only the played arm's probability is known.
        """
        logged = decision.choice
        marks = {
            "holdout": logged.holdout,
            "shadow": logged.agreement is not None,
            "backup": decision.is_backup,
            "below the first position": decision.position > 0,
            "stand-in": logged.stands_for is not None,
        }
        if reason := next(filter(marks.get, marks), None):
            self.leave_out(reason)
            return
        received = decision.received.with_stand_ins or decision.received
        if not self._tally.thinning.keeps(decision.arm, 1 / received.rates.get(OBJECTIVE, 1)):
            self.leave_out("thinned to the lowest sample rate")
            return
        offer = Offer(decision.candidates.arms, logged.context, logged.pending)
        choice, arm = Choice(offer, logged.probabilities, logged.index), decision.arm
        self._arms.add(
            arm,
            outcome,
            choice.probability,
            choice.distribution() if lists_offer else None,
            decision.subject,
        )
        values = decision.results(received)
        measures = {
            name: (
                limit.measure(values.get(name, 0)),
                (name in values) / received.rates.get(name, 1),
            )
            for name, limit in self._limits.items()
        }
        if measures:
            self._tally.arms_use.setdefault(arm, LimitUsage()).add(choice, {arm: 1.0}, measures)
        if self._tally.sums:
            self._score(choice, outcome, choices, measures, decision.subject)

    def evaluation(self) -> Evaluation:
        found, tally = self._arms.evaluation(), self._tally
        for name, sums in tally.sums.items():
            value = sums.value(not tally.sorting.is_sorted) if sums.rounds else None
            limit, stands = self._limit(name, value)
            if stands and (too_few := self._too_few_outcomes(name, found)):
                limit, stands = too_few, False
            found.limits += [limit] if limit else []
            found.limits += [_on_own_learner(name)] if stands and name == self._own else []
            found.policies.append(
                PolicyValue(
                    name=name,
                    estimate=value.estimate.scaled(1, tally.origin) if value and stands else None,
                    difference=value.difference if value and stands else None,
                    effective_samples=value.size if value else 0,
                    rounds=sums.rounds,
                    limits_used=tally.policies_use.get(name, LimitUsage()).of(self._limits),
                )
            )
        for arm in found.arms:
            arm.limits_used = tally.arms_use.get(arm.name, LimitUsage()).of(self._limits)
        found.limits += _past_limits(found, self._limits)
        return found

    def dump(self) -> Any:
        policies = [one.dump() for one in (self._model, *self._learners.values())]
        return self._arms.dump(), self._tally, policies

    def restore(self, state: Any) -> None:
        arms, tally, policies = state
        self._arms.restore(arms)
        self._tally = convert(tally, _Tally)
        for policy, own in zip((self._model, *self._learners.values()), policies, strict=True):
            policy.restore(own)

    def _score(
        self,
        choice: Choice,
        outcome: float,
        choices: Mapping[str, Any],
        measures: Mapping[str, Sequence[float]],
        subject: str | None,
    ) -> None:
        """Each policy chooses, and the model predicts, before any of them learns the outcome."""
        tally, offer = self._tally, Offer(choice.offer.arms, choice.offer.context)
        if not tally.rounds:
            tally.origin = outcome
        tally.rounds += 1
        tally.sorting.add(choice.arm.name, choice.probability, outcome)
        value, predicted = outcome - tally.origin, self._predictor.expected_losses(offer)
        for name, probabilities in self._distributions(offer, choices):
            expected = sum(
                probability * one for probability, one in zip(probabilities, predicted, strict=True)
            )
            weight = probabilities[choice.index] / choice.probability
            if name in self._learners:
                wanted = tally.wanted.setdefault(name, {})
                for arm, probability in zip(offer.arms, probabilities, strict=True):
                    wanted[arm.name] = wanted.get(arm.name, 0.0) + probability
            tally.sums[name].add(weight, value, predicted[choice.index], expected, subject)
            if measures:
                by_arm = {arm.name: one for arm, one in zip(offer.arms, probabilities, strict=True)}
                tally.policies_use.setdefault(name, LimitUsage()).add(choice, by_arm, measures)
        self._model.learn(Outcomes.of([Outcome(choice, value)]))
        for policy in self._learners.values():
            policy.learn(Outcomes.of([Outcome(choice, self._settings.loss(outcome))]))

    def _distributions(
        self, offer: Offer, choices: Mapping[str, Any]
    ) -> Iterator[tuple[str, Sequence[float]]]:
        for name, policy in self._learners.items():
            try:
                policy.learner.check(offer.arms)
            except UnsuitableError as error:
                raise InvalidRequestError(f"the learner {name}: {error}") from None
            yield name, policy.distributions(Offers.of([offer]))[0].tolist()
        for rule in self._rules:
            if (arm := choices.get(rule)) is not None:
                yield _rule_label(rule), [float(one.name == str(arm)) for one in offer.arms]

    def _too_few_outcomes(self, name: str, found: Evaluation) -> EvaluationLimit | None:
        """A warning if the log has too few outcomes of some arms for this learner to be judged.

        A learner sees only the log's outcomes here. It stays unsure of an arm that the log seldom
        played and keeps trying it, where a live learner would soon have known better.
        """
        wanted, rounds = self._tally.wanted.get(name, {}), self._tally.rounds
        if name == "uniform" or not (
            arms := [
                arm
                for arm in found.arms
                if arm.played < _SELDOM * rounds / len(found.arms)
                and wanted.get(arm.name, 0) > 2 * arm.played
            ]
        ):
            return None
        tries, plays = sum(wanted[arm.name] for arm in arms), sum(arm.played for arm in arms)
        if tries - plays < _MOST_UNLEARNED * rounds:
            return None
        message = (
            f"No estimate for {name}: it would try {listed([repr(arm.name) for arm in arms])} "
            "about "
            f"{tries:,.0f} times, and the log has only {plays:,} such outcomes to teach it. A live "
            "one would learn from its own tries. An `exploration_floor` gives every arm more."
        )
        return EvaluationLimit(code="little_overlap", message=message)

    def _limit(
        self, name: str, value: PolicyEstimate | None
    ) -> tuple[EvaluationLimit | None, bool]:
        """Any reason why the log cannot judge a policy well, and whether its estimate
        still stands.
        """
        none = f"No estimate for {name}:"
        if value is None:
            return EvaluationLimit(
                code="no_rounds", message=f"{none} it has a choice in no round."
            ), False
        if self._tally.sorting.is_sorted and name in self._learners:
            message = f"{none} the rows seem sorted by arm or outcome. Put them in order of time."
            return EvaluationLimit(code="not_in_order", message=message), False
        if value.shortfall < -_MOST_UNKNOWN:
            message = f"{none} its weights add up to too much, so the probabilities are wrong."
            return EvaluationLimit(code="weights_do_not_add_up", message=message), False
        unknown = f"{value.shortfall:.0%} or more of its choices are ones that the log never makes"
        if value.shortfall > _MOST_UNKNOWN:
            message = f"{none} {unknown}. An `exploration_floor` gives every arm a chance."
            return EvaluationLimit(code="little_overlap", message=message), False
        if value.size < LEAST_SHOWN:
            message = f"{none} it takes {LEAST_SHOWN} effective samples."
            return EvaluationLimit(code="few_samples", message=message), False
        if not value.has_enough_large:
            message = f"{none} too few large outcomes have been seen for an interval to hold."
            return EvaluationLimit(code="few_large_outcomes", message=message), False
        if value.shortfall > _SLIGHTLY_UNKNOWN:
            message = f"The interval of {name} is wider, since {unknown}."
            return EvaluationLimit(code="little_overlap", message=message), True
        return None, True


def _past_limits(found: Evaluation, metrics: Iterable[str]) -> Iterator[EvaluationLimit]:
    values: list[ArmValue | PolicyValue] = [*found.policies, *found.arms]
    for metric in metrics:
        if names := [one.name for one in values if (one.limits_used[metric] or 0) > _PAST_LIMIT]:
            message = (
                f"The limit on {metric!r} would be broken by {listed(names)}, so that mean "
                "outcome is not to be had. Learners are scored here without any limit."
            )
            yield EvaluationLimit(code="past_limit", message=message)


def _on_own_learner(name: str) -> EvaluationLimit:
    message = (
        f"{name} is this experiment's own learner, scored here without a holdout, an exploration "
        "floor, limits, the share that is spent on a proof, pauses or late outcomes. Those are the "
        "difference from what was played: it is no better learner."
    )
    return EvaluationLimit(code="own_learner", message=message)


def _label(learner: LearnerSettings) -> str:
    given = learner.model_dump(exclude_defaults=True, exclude={"kind"})
    return " ".join([learner.model_dump()["kind"], *(f"{k}={v}" for k, v in given.items())])


def _rule_label(rule: str) -> str:
    return f"the rule {rule!r}"
