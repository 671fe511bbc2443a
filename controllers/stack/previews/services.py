"""What the steps of a preview's attempt share: the manager's parts, and the way to fail."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from controllers.api.reasons import Reason
from controllers.stack.installation import InstallationChecks
from controllers.stack.model.origin import SourceRef
from controllers.stack.model.pod import Pod
from controllers.stack.model.results import AgentBusy, Failure
from controllers.stack.model.source import Resolution
from controllers.stack.model.stack import Stack
from controllers.stack.run.records import Records
from controllers.stack.sources.git_hosts import GitHosts
from controllers.stack.workspace.connections import Connections
from fileserver.programs import Program
from kube.client import Client
from kube.objects import ObjectKey
from kube.store import Store

T = TypeVar("T")
WAIT_SECONDS = 300
"""How long an artifact may take to appear, and a pod to be admitted or to start."""
POLL_SECONDS = 0.1
RETRY_SECONDS = 5


@dataclass(frozen=True)
class Services:
    client: Client
    installation: InstallationChecks
    connections: Connections
    git_hosts: GitHosts
    records: Records
    pods: Store[Pod]
    programs: Mapping[ObjectKey, Program]
    resolve_source: Callable[[Stack, SourceRef], Resolution]


class AttemptFailed(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


def unless_failed(result: T | Failure | AgentBusy) -> T:
    if isinstance(result, AgentBusy):  # Nobody else calls this agent, so it will not recover.
        raise AttemptFailed(Failure(Reason.WORKSPACE_FAILED, result.message))
    if isinstance(result, Failure):
        raise AttemptFailed(result)
    return result
