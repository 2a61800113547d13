"""What lagsift raises, in this process and through a server alike."""

from lagsift.base.text import printable

_LONGEST_DETAIL = 4000
_STATUSES = {
    "unauthorized": 401,
    "foreign_caller": 403,
    "not_found": 404,
    "stalled": 408,
    "no_result": 409,
    "quota_exceeded": 413,
    "too_large": 413,
    "too_many_jobs": 429,
    "unavailable": 503,
    "store_full": 503,
    "disk_full": 503,
}


class LagsiftError(Exception):
    """The root of this tree."""


class SetupError(LagsiftError):
    """Something cannot run as things are set up. The message says what to change."""


class ConnectionFailed(LagsiftError):
    """The service could not be reached."""


class APIError(LagsiftError):
    """An error with a stable `code` for programs, a `detail` for people, and an HTTP `status`."""

    retry_after = 0.0
    """The seconds that a server asked the caller to wait."""

    def __init__(self, code: str, detail: str, status: int | None = None) -> None:
        if len(detail) > _LONGEST_DETAIL:
            # A long list may be quoted between the cause and the remedy.
            detail = f"{detail[: _LONGEST_DETAIL // 2]} ... {detail[5 - _LONGEST_DETAIL // 2 :]}"
        detail = printable(detail)
        self.code, self.detail, self.status = code, detail, status or _STATUSES.get(code, 422)
        super().__init__(code, detail, self.status)

    def __str__(self) -> str:
        return self.detail


class Refused(APIError):
    """Input that cannot be worked on: a 4xx. `detail` names the cause and the remedy."""


class UnknownTable(Refused, ValueError):
    """A result has no table of that name."""


class NotFound(Refused):
    """No such series or job, or no longer."""
