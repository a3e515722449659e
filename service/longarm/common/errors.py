"""Every way in which a request is refused. A refused request changes nothing."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple, Self

FieldPath = tuple[str | int, ...]
"""The keys and list indexes that lead to a field, such as `("arms", 2, "max_share")`."""

_CAUSES_NAMED = 5
_LONGEST_KEY_SHOWN = 64


class Cause(NamedTuple):
    """One reason for a refusal, and the field that it is about."""

    path: FieldPath
    reason: str
    kind: str = ""
    """Names the rule that was broken, so that a form can use its own words. For a failed
    validation, it is pydantic's type of error."""
    details: Mapping[str, Any] = MappingProxyType({})
    """The rule's parameters, such as the limit that was passed."""

    def __str__(self) -> str:
        path = "".join(
            f"[{key}]" if isinstance(key, int) else f".{key[:_LONGEST_KEY_SHOWN]}"
            for key in self.path
        )
        return f"{path.removeprefix('.')}: {self.reason}" if path else self.reason


def in_one_line(causes: Sequence[Cause]) -> str:
    more = len(causes) - _CAUSES_NAMED
    return "; ".join(map(str, causes[:_CAUSES_NAMED])) + (f"; and {more} more" if more > 0 else "")


class InvalidFieldError(ValueError):
    """For a validator that checks several fields, and blames one. The path starts at its model."""

    def __init__(self, path: FieldPath, reason: str, kind: str = "") -> None:
        super().__init__(reason)
        self.cause = Cause(path, reason, kind)


class TooLargeError(Exception):
    """A batch needs more rows than can be read at once. The batch has changed nothing yet, and is
    run again in smaller parts, so no caller ever sees this error."""


class RefusalError(Exception):
    """A refused request. The message names the field and the cause, and never a private value."""

    code: ClassVar[str]
    """It never changes, so programs may rely on it."""
    status: ClassVar[int] = 400
    """The HTTP status. It also selects the class of error that an SDK raises."""
    causes: Sequence[Cause] = ()
    """The fields that are at fault, where the refusal was made with `at` or `because`."""

    @classmethod
    def at(cls, path: FieldPath, reason: str, kind: str = "") -> Self:
        return cls.because([Cause(path, reason, kind)])

    @classmethod
    def because(cls, causes: Sequence[Cause]) -> Self:
        refusal = cls(in_one_line(causes))
        refusal.causes = causes
        return refusal


class InvalidRequestError(RefusalError):
    """A field is missing, unknown or out of range."""

    code, status = "invalid_request", 422


class UnauthorizedError(RefusalError):
    """The key is missing, wrong or revoked."""

    code, status = "unauthorized", 401


class ForbiddenError(RefusalError):
    """The key does not allow this."""

    code, status = "forbidden", 403


class NotFoundError(RefusalError):
    """There is no such route, job, import or key."""

    code, status = "not_found", 404


class ExperimentNotFoundError(RefusalError):
    """There is no such experiment."""

    code, status = "experiment_not_found", 404

    def __init__(self, name: str) -> None:
        super().__init__(f"there is no experiment named {name!r}")


class DecisionNotFoundError(RefusalError):
    """There is no such decision, or its experiment was reset or deleted."""

    code, status = "decision_not_found", 404

    def __init__(self, message: str | None = None) -> None:
        super().__init__(
            message
            or "there is no such decision; a reset or a deletion of its experiment also removes it"
        )


class ExperimentExistsError(RefusalError):
    """The experiment was created with other settings."""

    code, status = "experiment_exists", 409


class RequestIdReusedError(RefusalError):
    """This `request_id` was first sent with another body."""

    code, status = "request_id_reused", 409


class FeedbackConflictError(RefusalError):
    """Another value was already reported."""

    code, status = "feedback_conflict", 409


class AlreadyImportedError(RefusalError):
    """This file has been imported before."""

    code, status = "already_imported", 409


class WouldForgetError(RefusalError):
    """The change would forget what was learned from decisions that retention has deleted."""

    code, status = "would_forget", 409

    def __init__(self, outcomes: int, is_admin: bool) -> None:
        self.reason = (
            f"retention has deleted {outcomes:,} outcome{'s' * (outcomes > 1)} from the log, which "
            "this would forget"
        )
        who = "" if is_admin else "an admin must "
        super().__init__(f"{self.reason}; to go on, {who}set `forget`")


class LastAdminKeyError(RefusalError):
    """No other key could manage this server."""

    code, status = "last_admin_key", 409


class PreconditionFailedError(RefusalError):
    """The settings have changed since they had this `ETag`."""

    code, status = "precondition_failed", 412


class NoActiveArmError(RefusalError):
    """Every candidate is paused or retired."""

    code, status = "no_active_arm", 409


class NotLocalError(RefusalError):
    """The experiment has a setting that an SDK cannot follow by itself."""

    code, status = "not_local", 422


class WindowClosedError(RefusalError):
    """The decision's window has ended."""

    code, status = "window_closed", 410


class FailureError(RefusalError):
    """A fault in Longarm. The request changed nothing, and the server's log has the trace."""

    code, status = "internal_error", 500

    def __init__(self) -> None:
        super().__init__("Longarm failed on this request, and changed nothing; see its log")


class UnreadableStateError(RefusalError):
    """What the experiment has learned cannot be read. A rebuild learns it again from the log."""

    code, status = "unreadable_state", 500


class UnavailableError(RefusalError):
    """The request may or may not have taken effect, and is safe to send again with its ids."""


class OverloadedError(UnavailableError):
    """Too many requests are waiting. Try again."""

    code, status = "overloaded", 503


class DatabaseUnavailableError(UnavailableError):
    """The database did not answer. Try again."""

    code, status = "database_unavailable", 503
