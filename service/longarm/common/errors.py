"""Every way in which a request is refused. A refusal changes nothing."""

from typing import ClassVar


class RefusalError(Exception):
    """`code` never changes; the message names the field and the cause, and never a value."""

    code: ClassVar[str]


class InvalidRequestError(RefusalError):
    """A field is missing, unknown or out of range."""

    code = "invalid_request"


class UnauthorizedError(RefusalError):
    """The key is missing, wrong or revoked."""

    code = "unauthorized"


class ForbiddenError(RefusalError):
    """The key does not allow this."""

    code = "forbidden"


class NotFoundError(RefusalError):
    """There is no such route, job, import or key."""

    code = "not_found"


class ExperimentNotFoundError(RefusalError):
    """There is no such experiment."""

    code = "experiment_not_found"

    def __init__(self, name: str) -> None:
        super().__init__(f"there is no experiment named {name!r}")


class DecisionNotFoundError(RefusalError):
    """There is no such decision, or its experiment was reset or deleted."""

    code = "decision_not_found"

    def __init__(self, message: str | None = None) -> None:
        super().__init__(
            message
            or "there is no such decision; a reset or a deletion of its experiment also removes it"
        )


class ExperimentExistsError(RefusalError):
    """The experiment was created with other settings."""

    code = "experiment_exists"


class RequestIdReusedError(RefusalError):
    """This `request_id` was first sent with another body."""

    code = "request_id_reused"


class FeedbackConflictError(RefusalError):
    """Another value was already reported."""

    code = "feedback_conflict"


class AlreadyImportedError(RefusalError):
    """This file has been imported before."""

    code = "already_imported"


class WouldForgetError(RefusalError):
    """It would forget what was learned from decisions that retention has deleted."""

    code = "would_forget"


class LastAdminKeyError(RefusalError):
    """No other key could manage this server."""

    code = "last_admin_key"


class PreconditionFailedError(RefusalError):
    """The settings have changed since they had this `ETag`."""

    code = "precondition_failed"


class NoActiveArmError(RefusalError):
    """Every candidate is paused or retired."""

    code = "no_active_arm"


class NotLocalError(RefusalError):
    """The experiment has a setting that an SDK cannot follow by itself."""

    code = "not_local"


class WindowClosedError(RefusalError):
    """The decision's window has ended."""

    code = "window_closed"


class FailureError(RefusalError):
    """A fault in Longarm. The request changed nothing, and the server's log has the trace."""

    code = "internal_error"

    def __init__(self) -> None:
        super().__init__("Longarm failed on this request, and changed nothing; see its log")


class UnreadableStateError(RefusalError):
    """What the experiment has learned cannot be read. A rebuild learns it again from the log."""

    code = "unreadable_state"


class UnavailableError(RefusalError):
    """The request may or may not have taken effect, and is safe to send again with its ids."""


class OverloadedError(UnavailableError):
    """Too many requests are waiting. Try again."""

    code = "overloaded"


class DatabaseUnavailableError(UnavailableError):
    """The database did not answer. Try again."""

    code = "database_unavailable"
