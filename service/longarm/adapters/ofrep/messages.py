"""OFREP's bodies, and how an evaluation maps to a decision."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import ConfigDict, ModelWrapValidatorHandler, ValidationError, model_validator

from longarm.adapters.wire import Body, Message, native
from longarm.common.errors import ExperimentNotFoundError, RefusalError
from longarm.common.values import Answer, Name, check_context, explain
from longarm.decisions.schemas import ActAnswer, ActRequest
from longarm.http.problems import MalformedJsonError, reason_of

ErrorCode = Literal[
    "PARSE_ERROR", "TARGETING_KEY_MISSING", "INVALID_CONTEXT", "FLAG_NOT_FOUND", "GENERAL"
]


class TargetingKeyMissingError(RefusalError):
    """Without a subject, each reading of a flag would be drawn and counted again."""


class InvalidContextError(RefusalError):
    """The context is not an object, or is outside the limits."""


_ERROR_CODES: dict[type[RefusalError], ErrorCode] = {
    MalformedJsonError: "PARSE_ERROR",
    TargetingKeyMissingError: "TARGETING_KEY_MISSING",
    InvalidContextError: "INVALID_CONTEXT",
    ExperimentNotFoundError: "FLAG_NOT_FOUND",
}


class EvaluationContext(Body):
    """Every field but `targetingKey` is the decision's context."""

    model_config = ConfigDict(extra="allow")

    targeting_key: Name
    """The decision's subject."""

    @model_validator(mode="after")
    def _is_safe_to_store(self) -> Self:
        check_context(self.model_extra or {})
        return self


class EvaluationRequest(Body):
    context: EvaluationContext

    @model_validator(mode="wrap")
    @classmethod
    def _name_the_fault(cls, body: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        try:
            return validate(body)
        except ValidationError as invalid:
            causes = invalid.errors()
        if any(cause["type"] == "missing" or cause["input"] in (None, "") for cause in causes):
            raise TargetingKeyMissingError("context.targetingKey: required")
        raise InvalidContextError(explain(causes))

    def to_act(self, flag: str, deferred: bool) -> ActRequest:
        subject, context = self.context.targeting_key, self.context.model_extra
        return native(ActRequest, flag, subject=subject, context=context or None, deferred=deferred)


class FlagMetadata(Answer):
    decision_id: str
    """The id to send to `/feedback` and `/activate`."""
    probability: float
    holdout: bool
    expires_at: datetime


class EvaluationSuccess(Message):
    key: str
    reason: Literal["SPLIT"]
    variant: str
    value: Any
    """The arm's payload, or its name if it has none."""
    metadata: FlagMetadata

    @classmethod
    def of(cls, flag: str, answer: ActAnswer) -> Self:
        return cls(
            key=flag,
            reason="SPLIT",
            variant=answer["arm"],
            value=answer["arm"] if answer["payload"] is None else answer["payload"],
            metadata=FlagMetadata.model_validate(answer, from_attributes=True),
        )


class EvaluationFailure(Message):
    key: str | None = None
    """Left out where a bulk evaluation fails as a whole."""
    error_code: ErrorCode
    error_details: str

    @classmethod
    def of(cls, flag: str | None, refusal: RefusalError) -> Self:
        code = _ERROR_CODES.get(type(refusal), "GENERAL")
        return cls(key=flag, error_code=code, error_details=reason_of(refusal))


class BulkEvaluation(Message):
    flags: list[EvaluationSuccess | EvaluationFailure]
