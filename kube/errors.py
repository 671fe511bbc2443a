"""Errors from the API server. There is one class for each way that a caller may react."""


class KubeError(Exception):
    """The base class. Its message is one line and never holds credentials, so it can be logged."""


class BadConfiguration(KubeError):
    """The kubeconfig or service account cannot be used."""


class Unavailable(KubeError):
    """The API server gave no usable answer. A retry may succeed."""


class Throttled(Unavailable):
    """The API server answered 429 or 503, and said how long to wait."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class AnswerTooLarge(Unavailable):
    """The client stopped reading the answer. Asking for less may succeed."""


class Forbidden(KubeError):
    """The API server rejected the credentials, or does not allow the request."""


class Unauthorized(Forbidden):
    """The API server rejected the credentials, so nothing is known about the user's rights."""


class NotFound(KubeError):
    """The API server serves the kind, but the object does not exist."""


class KindNotServed(KubeError):
    """The CRD is not installed."""


class UnknownField(KubeError):
    """A strict write has a field that the kind's schema lacks."""


class Conflict(KubeError):
    """The object exists already, or changed after it was read."""


class Expired(KubeError):
    """The API server no longer has the history that was asked for (410 Gone)."""


class NotLeader(KubeError):
    """A write was not sent, because this replica no longer holds the Lease."""
