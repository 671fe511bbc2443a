"""What can go wrong between us and the API server, sorted by what the caller does next."""


class KubeError(Exception):
    """The message is one line, and safe to log: it never holds credentials."""


class BadConfiguration(KubeError):
    """The kubeconfig or service account cannot be used."""


class Unavailable(KubeError):
    """No usable answer came. Trying again may work."""


class Forbidden(KubeError):
    pass


class NotFound(KubeError):
    """The kind is served, and the object is not there."""


class KindNotServed(KubeError):
    """The CRD is not installed."""


class UnknownField(KubeError):
    """A strict write has a field that the kind's schema lacks."""


class Conflict(KubeError):
    """The object exists already, or changed after it was read."""


class Expired(KubeError):
    """The API server no longer has the history that was asked for (410 Gone)."""


class NotLeader(KubeError):
    """A write was held back because the lease has lapsed."""
