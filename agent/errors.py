"""The agent's failures. Each message names the cause and can be shown as it is."""

BUSY = "the workspace is busy"
"""How that error starts, which is how the manager tells it from a failed install."""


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


class TooLarge(AgentError):
    pass


class CorruptArchive(AgentError):
    pass


class UnsafeEntry(AgentError):
    pass


class TargetInUse(AgentError):
    """The target folder holds something that the agent did not put there."""


class Interrupted(AgentError):
    pass


class PulumiFailed(AgentError):
    """The message is Pulumi's own diagnosis."""


class StackNotFound(PulumiFailed):
    pass


class UpdateConflict(PulumiFailed):
    """Another update holds the stack's lock."""

    def __init__(self, message: str, lock: str, holders: list[str]) -> None:
        super().__init__(f"{lock}\n{message}" if lock else message)
        self.lock = lock
        self.holders = holders


class InvalidAccessToken(PulumiFailed):
    pass


class Unsupported(AgentError):
    """This version of Pulumi cannot do what was asked."""


class NoStackSelected(AgentError):
    pass


class InstallFailed(PulumiFailed):
    pass


class Busy(AgentError):
    """Another operation is changing the workspace."""


class ShuttingDown(AgentError):
    pass


class RunNotFound(AgentError):
    pass


class RunIdTaken(AgentError):
    pass


class Killed(PulumiFailed):
    """Pulumi's process ended by a signal, and so may have left its lock."""
