"""What the polls of a repository mean for a Stack, and when the next one is due. This is pure."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import NamedTuple

from agent.git.refs import explain_missing, is_commit, is_ref_name
from controllers.api.reasons import Reason
from controllers.stack.origin import GitRef
from controllers.stack.record import Stack
from controllers.stack.sources.source import (
    GIT,
    NotListed,
    Resolution,
    Source,
    Unresolved,
    unavailable,
)
from kube.backoff import backoff_with
from kube.objects import ObjectKey

OUTAGE_SECONDS = 600
"""How long a host may be unreachable before its Stacks stall."""

_JITTER = 0.1
# The end of a poll wakes its own Stacks. This is for a Stack that waits for one of those.
_POLL_RECHECK_SECONDS = 2


class Edition(NamedTuple):
    """A poll counts for a Stack only if it began after the Stack's last edit or request."""

    uid: str
    generation: int
    request: str

    @classmethod
    def of(cls, stack: Stack) -> "Edition":
        return cls(stack.uid, stack.generation, stack.request)


class Cause(Enum):
    """Why a poll failed. Each value is the first and the longest wait for the next poll."""

    OUTAGE = (5, 300)
    REFUSAL = (60, 300)  # A host may lock an account after many wrong passwords.
    SECRET = (1, 30)


class PollFailure(NamedTuple):
    cause: Cause
    message: str


@dataclass(frozen=True)
class Polled:
    """What is known of one repository."""

    editions: Mapping[ObjectKey, Edition] = field(default_factory=dict)
    """The Stacks as they were when the last poll began."""
    commits: Mapping[str, str | None] = field(default_factory=dict)
    """The result of the last poll that succeeded."""
    failure: PollFailure | None = None
    failures: int = 0
    failing_since: float = 0
    unaffected: Mapping[ObjectKey, Edition] = field(default_factory=dict)
    """After a single lost poll, these Stacks go on with the commits of the one before."""

    def after_failure(
        self, editions: Mapping[ObjectKey, Edition], failure: PollFailure, now: float
    ) -> "Polled":
        return replace(
            self,
            editions=editions,
            failure=failure,
            failures=self.failures + 1,
            failing_since=self.failing_since if self.failure else now,
            unaffected={} if self.failure else self.editions,
        )

    def wait(self, period: float, chance: float) -> float:
        if self.failure:
            return backoff_with(self.failures, *self.failure.cause.value, chance)
        return period * (1 + _JITTER * (2 * chance - 1))


def polled_ref(stack: Stack) -> GitRef | None:
    """Return the branch or tag to poll for the Stack, if it may run the newest commit."""
    git, policy, status = stack.origin.place, stack.policy, stack.status
    if not isinstance(git, GitRef) or git.is_pinned or not is_ref_name(git.ref) or policy.suspend:
        return None
    knows_project = (status.identity and not status.identity.preview_only) or status.project_info
    needs_program = policy.always_runs_program or not knows_project
    if stack.deleted_at and (
        stack.is_released or not (policy.destroy_on_finalize and needs_program)
    ):
        return None
    return git


def resolve_without_poll(stack: Stack, git: GitRef) -> Source | Unresolved:
    """A Stack that is suspended or deleted stays at the commit that it last used."""
    url, status = str(git.repository.url), stack.status
    if git.is_pinned:
        return Source(url, "", git.ref.lower(), GIT)
    deployed, last = status.deployed_source, status.last_update
    if deployed and deployed.kind == GIT:
        return Source(deployed.url, "", deployed.revision, GIT)
    commit = (last and (last.seen_commit or last.last_successful_commit)) or ""
    if is_commit(commit) or stack.policy.suspend:
        return Source(url, "", commit, GIT)
    return unavailable(f"the status records no commit of {url}")


def resolve_polled(stack: Stack, git: GitRef, polled: Polled, now: float) -> Resolution:
    url, edition, status = git.repository.url, Edition.of(stack), stack.status
    # A single lost poll is not reported. A Stack that has no earlier result waits for the next one.
    lost_one = polled.failures == 1 and polled.failure and polled.failure.cause is Cause.OUTAGE
    if (polled.unaffected if lost_one else polled.editions).get(stack.key) != edition:
        observed = (status.observed_generation, status.observed_reconcile_request or "")
        if observed == (stack.generation, stack.request):  # A new leader changes no condition.
            return NotListed(_POLL_RECHECK_SECONDS)
        return Unresolved(Reason.STACK_PROCESSING, f'asking {url} for the commit of "{git.ref}"')
    if polled.failure and not lost_one:
        left = polled.failing_since + OUTAGE_SECONDS - now
        if polled.failure.cause is Cause.OUTAGE and left > 0:
            return Unresolved(Reason.SOURCE_UNREACHABLE, polled.failure.message, left)
        return unavailable(polled.failure.message)
    if commit := polled.commits.get(git.ref):
        return Source(str(url), "", commit, GIT)
    return unavailable(explain_missing(git.ref, url))
