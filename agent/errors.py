"""The errors that the agent raises. Each message names the cause, and can be shown to a user."""

BUSY = "the workspace is busy"
"""The start of every `Busy` message. The manager uses it to tell `Busy` from `InstallFailed`,
because both have the gRPC code ABORTED."""
CANNOT_DOWNLOAD = "cannot download"
"""The start of every `DownloadFailed` message. A lost agent has the same gRPC code, UNAVAILABLE."""


CANNOT_READ_REPOSITORY = "cannot read the repository"
"""The start of the message if a git host fails. The gRPC code may be UNAVAILABLE here too."""

UNKNOWN_FIELD = "this agent does not know field"
"""The start of the message if a request is newer than the agent."""


def printable(text: str) -> str:
    """Make a server's words safe to show on one line."""
    return "".join(c if c.isprintable() else "?" for c in " ".join(text.split()))


class AgentError(Exception):
    pass


class InvalidInput(AgentError):
    pass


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


class UpdateConflict(PulumiFailed):
    """Another update holds the stack's lock.

    `lock` is a sentence that says who has held it and for how long. `holders` lists each holder as
    "host (pid N)". Both are empty if Pulumi did not name a holder.
    """

    def __init__(self, message: str, lock: str, holders: list[str]) -> None:
        super().__init__(message)
        self.lock = lock
        self.holders = holders


class InvalidAccessToken(PulumiFailed):
    """Pulumi Cloud's access token is missing, wrong or revoked."""


class BackendUnavailable(PulumiFailed):
    """Pulumi could not open the backend: it is missing or unreachable, or it denies access."""


class SettingRefused(AgentError):
    """The stack cannot use a setting of the request, and a run without it would be unsafe."""


class PlanChanged(AgentError):
    """A new preview differs from the plan that the run was to carry out."""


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
    pass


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
