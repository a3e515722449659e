"""The SDK's errors: one class for each way in which a caller may want to react."""


class LongarmError(Exception):
    """The base of all the SDK's errors.

    `code` is stable and meant for programs. `status` is None if no server answered.
    """

    def __init__(
        self, detail: str, code: str, status: int | None = None, retry_after: float | None = None
    ) -> None:
        super().__init__(detail, code, status, retry_after)
        self.detail = detail
        self.code = code
        self.status = status
        self.retry_after = retry_after

    def __str__(self) -> str:
        return self.detail


class UnavailableError(LongarmError):
    """The service gave no usable answer in time. The request may still have been applied."""


class InvalidRequestError(LongarmError):
    """The request is invalid, so sending it again would not help."""


class AccessError(LongarmError):
    """The key is missing or wrong, or does not allow this call."""


class NotFoundError(LongarmError):
    """There is no such experiment or decision."""


class ConflictError(LongarmError):
    """The name or id was used before, with other content."""


class WindowClosedError(LongarmError):
    """The decision no longer takes feedback."""


class PrivacyError(LongarmError):
    """The call would have broken the privacy guarantee, so nothing was sent."""


_BY_STATUS: dict[int, type[LongarmError]] = {
    401: AccessError,
    403: AccessError,
    404: NotFoundError,
    408: UnavailableError,
    409: ConflictError,
    412: ConflictError,
    410: WindowClosedError,
    429: UnavailableError,
}


def from_problem(problem: object, retry_after: float | None = None) -> LongarmError | None:
    """The error for the server's problem document, or None if `problem` is something else."""
    match problem:
        case {"status": int(status), "code": str(code), "detail": str(detail)}:
            other = UnavailableError if status >= 500 else InvalidRequestError
            return _BY_STATUS.get(status, other)(detail, code, status, retry_after)
    return None


def invalid(detail: str) -> InvalidRequestError:
    return InvalidRequestError(detail, "invalid_request")


def unreadable(what: str) -> UnavailableError:
    return UnavailableError(f"the server's answer is not {what}", "unexpected_answer")
