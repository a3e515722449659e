"""A running experiment: it makes decisions, and keeps its totals in step with their lives."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from longarm.common.errors import InvalidRequestError
from longarm.common.instants import SECOND, Instant, to_datetime
from longarm.decisions import lifecycle
from longarm.decisions.learning import Learning, Sources
from longarm.decisions.model import Decision, Log, Status
from longarm.decisions.schemas import ActAnswer, ActRequest, FeedbackRequest
from longarm.experiments.arms import vector_length
from longarm.experiments.candidates import Candidates
from longarm.experiments.settings import ExperimentSettings
from longarm.experiments.traffic import Traffic
from longarm.learners.base import Arm, Choice, Offer
from longarm.learners.randomness import Randomness
from longarm.statistics.timeline import ClosedBuckets


@dataclass(slots=True)
class Experiment:
    log: Log
    name: str
    created_at: Instant
    seed: bytes
    settings: ExperimentSettings
    learning: Learning
    traffic: Traffic = field(default_factory=Traffic)
    history: ClosedBuckets = field(default_factory=dict)
    history_changed: bool = True
    next_due: Instant | None = None
    """No unfinished decision's window ends before this."""
    revision: int = 0
    """Goes up with every write, so a process knows whether its copy is current."""
    candidates: Candidates = field(init=False)

    def __post_init__(self) -> None:
        self.candidates = Candidates(self.settings)

    @property
    def forgotten(self) -> int:
        """How many settled decisions had left the log by the latest rebuild."""
        results = self.learning.results
        return self.traffic.settled - (results.counts.count - results.imported) - results.voided

    def configure(self, settings: ExperimentSettings) -> None:
        self._admit_vectors(settings.arms)
        self.settings = settings
        self.candidates = Candidates(settings)

    def reset(self) -> None:
        self.log = Log(self.log.experiment_id, self.log.generation + 1)
        self.learning = Learning.start(self.settings, self.seed, Sources())
        self.traffic = Traffic(vector_length=vector_length(self.settings.arms, None))
        self.history, self.history_changed, self.next_due = {}, True, None

    def decide(
        self, request: ActRequest, arms: Sequence[Arm], now: Instant, token: int, first: bool
    ) -> Decision:
        """Choose among `arms`. `first` says that the request's subject has no decision yet."""
        settings, traffic = self.settings, self.traffic
        if request.arms is not None:
            self._admit(arms)
        traffic.last_made_at = made_at = max(now, traffic.last_made_at + 1)

        offer = Offer(arms, request.context or None, traffic.pending)
        control = self._holdout_position(arms)
        holdout = control is not None and self._is_held_out(request.subject)
        if control is not None and holdout:
            choice = Choice(offer, [float(at == control) for at in range(len(arms))], control)
            self.learning.policy.choices += 1
        else:
            choice = self.learning.policy.choose(offer, settings.floor())

        decision = Decision(
            self.log,
            made_at,
            token,
            choice,
            Status.DEFERRED if request.deferred else Status.PENDING,
            expires_at=made_at + round(settings.feedback.window_seconds * SECOND),
            default=settings.feedback.default,
            sums=settings.feedback.combine == "sum",
            holdout=holdout,
            counts_for_lift=first and control is not None,
            request_id=request.request_id,
            subject=request.subject,
            payload=next(
                (a.payload for a in request.arms or () if a.name == choice.arm.name), None
            ),
        )
        if self.next_due is None or decision.expires_at < self.next_due:
            self.next_due = decision.expires_at
        if request.deferred:
            traffic.deferred += 1
        else:
            self._count_exposure(decision, now)
        return decision

    def answer(self, request: ActRequest, decision: Decision) -> ActAnswer:
        choice = decision.choice
        arm = choice.arm.name
        return ActAnswer(
            decision_id=str(decision.id),
            arm=arm,
            payload=self.candidates.payload(arm) if decision.payload is None else decision.payload,
            probability=choice.probability,
            distribution=choice.distribution() if request.distribution else None,
            expires_at=to_datetime(decision.expires_at),
            holdout=decision.holdout,
            objective=self.settings.objective,
            privacy=self.settings.privacy,
        )

    def read_report(self, request: FeedbackRequest) -> lifecycle.Reported:
        privacy = self.settings.privacy
        wanted = "noised" if privacy else self.settings.objective
        unwanted = ("reward", "loss", "scale") if privacy else ("reward", "loss", "noised")
        for name in unwanted:
            if name != wanted and getattr(request, name) is not None:
                kind = "is private" if privacy else f"has the objective {wanted!r}"
                raise InvalidRequestError(f"{name}: this experiment {kind}, so send `{wanted}`")
        if (value := getattr(request, wanted)) is None:
            raise InvalidRequestError(f"{wanted}: required")
        outcome = privacy.estimate(value) if privacy else value
        bounds = self.settings.feedback.bounds
        return lifecycle.Reported(outcome, request.scale, request.feedback_id, bounds)

    def advance(self, decision: Decision, event: lifecycle.Event, now: Instant) -> bool:
        """Apply an event to a decision, and say whether it changed anything."""
        progress = lifecycle.advance(decision, event, now)
        if progress is None:
            return False
        traffic, before = self.traffic, decision.status
        decision.status, decision.reported, decision.scale, decision.reports = progress

        if isinstance(event, lifecycle.Reported):
            traffic.count_report(now)
        if before is Status.DEFERRED and decision.status is not Status.DEFERRED:
            traffic.deferred -= 1
            if decision.status is not Status.ABANDONED:
                self._count_exposure(decision, now)
        if decision.status is Status.EXPIRED:
            traffic.pending -= 1
            traffic.expired += 1
        elif decision.status is Status.SETTLED:
            traffic.pending -= 1
            traffic.settled += 1
            decision.settled_at = min(now, decision.expires_at)
            decision.settled_order = traffic.settled
            self.learning.take_settled(decision, self.settings)
        return True

    def _count_exposure(self, decision: Decision, now: Instant) -> None:
        self.history_changed |= self.traffic.timeline.move_to(now, self.history)
        self.traffic.count_decision(decision.choice.arm.name, decision.holdout)

    def _admit(self, arms: Sequence[Arm]) -> None:
        try:
            self.learning.policy.learner.check(arms)
        except ValueError as error:
            raise InvalidRequestError(f"arms: {error}") from None
        self._admit_vectors(arms)

    def _admit_vectors(self, arms: Sequence[object]) -> None:
        try:
            self.traffic.vector_length = vector_length(arms, self.traffic.vector_length)
        except ValueError as error:
            raise InvalidRequestError(f"arms: {error}") from None

    def _holdout_position(self, arms: Sequence[Arm]) -> int | None:
        """None where the groups cannot be compared: the control is not offered, or in a pause."""
        holdout = self.settings.holdout
        if holdout is None or self.settings.paused_on is not None:
            return None
        return next((at for at, arm in enumerate(arms) if arm.name == holdout.arm), None)

    def _is_held_out(self, subject: str | None) -> bool:
        assert self.settings.holdout is not None
        if subject is None:
            lot = Randomness(self.seed, "holdout", self.learning.policy.choices)
        else:
            lot = Randomness(self.seed, f"holdout of {subject}", 0)
        return lot.uniform() < self.settings.holdout.share
