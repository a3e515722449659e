"""Who is asking, and what their role allows."""

from dataclasses import dataclass
from enum import StrEnum

from msgspec import json

from longarm.common.errors import ForbiddenError
from longarm.decisions.schemas import ActRequest, DecisionReference, FeedbackRequest
from longarm.experiments.settings import ExperimentSettings

_UNGUESSABLE_LENGTH = 22
_UNGUESSABLE_VARIETY = 6
_PUBLIC_CONTEXT_BYTES = 4096


class Role(StrEnum):
    ADMIN = "admin"
    READER = "reader"
    SERVER = "server"
    CLIENT = "client"


@dataclass(frozen=True, slots=True)
class Caller:
    role: Role
    experiments: frozenset[str] | None = None
    """None stands for all of them."""
    key_id: str | None = None

    @property
    def is_admin(self) -> bool:
        return self.role is Role.ADMIN

    @property
    def is_public(self) -> bool:
        return self.role is Role.CLIENT

    def check_reach(self, experiment: str) -> None:
        if self.experiments is not None and experiment not in self.experiments:
            raise ForbiddenError("this key is limited to other experiments")

    def check_act(self, request: ActRequest) -> None:
        self.check_reach(request.experiment)
        if not self.is_public:
            return
        if request.arms is not None:
            raise ForbiddenError("arms: a client key may not name the candidates")
        if request.context and len(json.encode(request.context)) > _PUBLIC_CONTEXT_BYTES:
            raise ForbiddenError("context: with a client key it may be at most 4 KiB of JSON")
        for name, text in (("subject", request.subject), ("request_id", request.request_id)):
            if text is not None and not _looks_random(text):
                raise ForbiddenError(
                    f"{name}: with a client key it must be at least {_UNGUESSABLE_LENGTH} random "
                    "characters, so that no visitor can guess another's"
                )

    def check_reference(self, reference: DecisionReference) -> None:
        if self.is_public and reference.decision_id is None:
            raise ForbiddenError("a client key may name a decision only by its `decision_id`")
        if reference.experiment is not None:
            self.check_reach(reference.experiment)

    def check_feedback(self, request: FeedbackRequest, settings: ExperimentSettings) -> None:
        if not self.is_public:
            return
        if request.scale is not None:
            raise ForbiddenError("scale: a client key may not set it")
        if not (settings.feedback.bounds or settings.privacy):
            raise ForbiddenError(
                "a client key may give feedback only where `feedback.bounds` or `privacy` limits "
                "the harm that a false report can do"
            )


ADMIN = Caller(Role.ADMIN)


def _looks_random(text: str) -> bool:
    return len(text) >= _UNGUESSABLE_LENGTH and len(set(text)) >= _UNGUESSABLE_VARIETY
