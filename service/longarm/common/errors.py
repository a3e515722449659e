"""Every way in which a request is refused. A refusal changes nothing."""

from typing import ClassVar


class TooLargeError(Exception):
    """The rows that a batch needs are too large to read at once. It has changed nothing yet, and
    is run again in smaller parts, so no caller ever sees this."""


class RefusalError(Exception):
    """`code` never changes; the message names the field and the cause, and never a value."""

    code: ClassVar[str]
    status: ClassVar[int] = 400
    """Of HTTP. The SDKs' classes of error go by it, with or without a server."""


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
    """It would forget what was learned from decisions that retention has deleted."""

    code, status = "would_forget", 409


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
