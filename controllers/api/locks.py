"""The lock of a Pulumi stack, as the status shows it when it has stopped a run."""

from dataclasses import dataclass
from typing import Annotated

from kube.schema import Value, about

MAX_LOCKS = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class Lock(Value):
    """A lock on the Pulumi stack that another process has taken."""

    user: Annotated[str, about("The user that the process runs as.")]
    host: Annotated[str, about("The host that the process runs on.")]
    pid: Annotated[int, about("The id of the process.")]
    time: Annotated[str, about("When the process took the lock.")]
    stack_is_missing: Annotated[
        bool | None,
        about("True if the lock keeps the stack from being created. Pulumi cannot remove it."),
    ] = None

    @property
    def holder(self) -> str:
        return f"{self.host} (pid {self.pid})"

    @property
    def declaration(self) -> str:
        """The entry of pulumi.com/dead-lock that declares this lock's holder dead."""
        return f"{self.holder} at {self.time}"


Locks = Annotated[
    tuple[Lock, ...] | None, about("The first ten of the locks that were in the way.")
]
