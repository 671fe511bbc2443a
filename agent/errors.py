"""The errors that the agent raises. Each message names the cause, and can be shown to a user.

A caller of the gRPC services gets an error's `reason`, which is the name of its class. So those
names are part of the protocol, and the messages are not.
"""

from collections.abc import Sequence
from typing import NamedTuple

CANNOT_DOWNLOAD = "cannot download"
CANNOT_READ_REPOSITORY = "cannot read the repository"


def printable(text: str) -> str:
    """Make a server's words safe to show on one line."""
    return "".join(c if c.isprintable() else "?" for c in " ".join(text.split()))


class AgentError(Exception):
    @classmethod
    def reason(cls) -> str:
        """Return the name of this kind of error in the protocol."""
        return cls.__name__


class InvalidInput(AgentError):
    pass


class ValueFileMissing(InvalidInput):
    """The file that should hold a configuration value does not exist."""

    def __init__(self, message: str, path: str) -> None:
        super().__init__(message)
        self.path = path


class DigestMismatch(AgentError):
    pass


class ArtifactNotFound(AgentError):
    pass


class DownloadFailed(AgentError):
    pass


class GitError(AgentError):
    pass


class GitRefused(GitError):
    """The repository cannot be read until a person changes something, such as a password."""


class GitUnreachable(GitError):
    """The git host has failed in a way that is usually temporary."""


class GitBrokeOff(GitUnreachable):
    """The git host was reached, but ended the exchange."""


class TooLarge(AgentError):
    pass


class CorruptArchive(AgentError):
    pass


class UnsafeEntry(AgentError):
    pass


class TargetInUse(AgentError):
    """The target folder holds files that the agent did not write, or is otherwise unusable."""


class Interrupted(AgentError):
    """The work was stopped by a signal, or because its caller cancelled it."""


class PulumiFailed(AgentError):
    """A Pulumi command failed. The message carries Pulumi's own explanation."""


class StackNotFound(PulumiFailed):
    pass


class ConfigRefused(PulumiFailed):
    """Pulumi has found that the stack's configuration does not suit the project file."""


class HeldLock(NamedTuple):
    """A lock that another process holds on the stack. Secrets are masked in it."""

    user: str
    host: str
    pid: int
    time: str


class UpdateConflict(PulumiFailed):
    """Another update holds the stack's lock. The details are empty if Pulumi names no holder."""

    def __init__(
        self,
        message: str,
        *,
        summary: str = "",
        locks: Sequence[HeldLock] = (),
        holders: Sequence[str] = (),
        stack_is_missing: bool = False,
    ) -> None:
        super().__init__(message)
        self.summary = summary
        """A sentence that says who has held the lock, and for how long."""
        self.locks = locks
        self.holders = holders
        """Every holder, as "host (pid N)". These are not masked, so they stay in the agent."""
        self.stack_is_missing = stack_is_missing
        """The locks keep the stack from being created."""


class InvalidAccessToken(PulumiFailed):
    """Pulumi Cloud's access token is missing, wrong or revoked."""


class BackendUnavailable(PulumiFailed):
    """Pulumi could not open the backend: it is missing or unreachable, or it denies access."""


class SettingRefused(AgentError):
    """The stack cannot use a setting of the request, and a run without it would be unsafe."""


class PolicyViolated(PulumiFailed):
    """A mandatory policy of a policy pack refuses a resource."""


class OutsidePlan(AgentError):
    """The run has stopped before a step that its plan does not have. It needs a new plan."""


class Unplannable(AgentError):
    """Each preview of the program has other steps."""


class StepsUnreadable(AgentError):
    """A plan or a drift check may have more steps than the agent has found."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"the agent cannot be sure that it has read every step in Pulumi's events: {cause}."
            " Nothing was changed. Use another version of Pulumi, or upgrade flumi"
        )


class Unsupported(AgentError):
    """The installed version of Pulumi does not have the requested option."""


class NoStackSelected(AgentError):
    pass


class InstallFailed(PulumiFailed):
    pass


class RuntimeMissing(PulumiFailed):
    """Pulumi has failed because a program that the project needs is not installed."""

    def __init__(self, message: str, toolchain: str = "") -> None:
        super().__init__(message)
        self.toolchain = toolchain


class InstallWithoutRuntime(InstallFailed, RuntimeMissing):
    @classmethod
    def reason(cls) -> str:
        return RuntimeMissing.reason()


class Busy(AgentError):
    """Another operation is changing the workspace."""


class ShuttingDown(AgentError):
    pass


class RunNotFound(AgentError):
    pass


class RunIdTaken(AgentError):
    """The run's id was used for a different request, or for a run whose result is gone."""


class Killed(PulumiFailed):
    """A signal ended Pulumi's process, so it may have left its lock on the stack."""
