"""What the polls of a repository mean for a Stack, and when the next one is due. This is pure."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import NamedTuple

from agent.git.refs import explain_missing, first_match, full_names, is_commit, is_ref_name
from controllers.api.reasons import Reason
from controllers.stack.model.origin import GitRef
from controllers.stack.model.source import (
    GIT,
    Comparison,
    NotListed,
    Resolution,
    Source,
    Unresolved,
    unavailable,
)
from controllers.stack.model.stack import Stack
from controllers.stack.rules.run.path_filter import comparison_for
from kube.backoff import backoff_with
from kube.conditions import STALLED
from kube.objects import ObjectKey

OUTAGE_SECONDS = 600
"""How long a host may be unreachable before its Stacks stall."""

_JITTER = 0.1
_LONGEST_PAUSE_SECONDS = 3600
# The end of a poll wakes the Stacks that wait for it, so they seldom have to look again.
_POLL_RECHECK_SECONDS = 2


class PollTrigger(NamedTuple):
    """A Stack's last edit and requests. A poll counts for it only if it began after those."""

    uid: str
    generation: int
    request: str
    rollback_request: str
    poll_request: str

    @classmethod
    def of(cls, stack: Stack) -> "PollTrigger":
        return cls(
            uid=stack.uid,
            generation=stack.generation,
            request=stack.annotations.reconcile_request,
            rollback_request=stack.annotations.rollback.subject,
            poll_request=stack.annotations.poll_request,
        )

    def has_same_edits(self, other: "PollTrigger | None") -> bool:
        """Tell whether the two differ in nothing but the request to poll."""
        return other is not None and self == other._replace(poll_request=self.poll_request)


class FailureCause(Enum):
    """Why a poll failed. Each value is the first and the longest wait for the next poll."""

    OUTAGE = (5, 300)
    REFUSAL = (60, 300)  # A host may lock an account after many wrong passwords.
    SECRET = (1, 30)

    def __init__(self, first_wait: float, longest_wait: float) -> None:
        self.first_wait = first_wait
        self.longest_wait = longest_wait


class PollFailure(NamedTuple):
    cause: FailureCause
    message: str
    retry_after: float = 0
    """The seconds for which the host has asked to be left alone."""

    @property
    def pause(self) -> float:
        """The seconds of `retry_after` that flumi grants."""
        return min(self.retry_after, _LONGEST_PAUSE_SECONDS)

    @property
    def is_brief(self) -> bool:
        """Whether the next poll comes within seconds, and may well succeed."""
        return self.cause is FailureCause.OUTAGE and self.retry_after <= self.cause.first_wait


@dataclass(frozen=True)
class Polled:
    """What is known of one repository."""

    triggers: Mapping[ObjectKey, PollTrigger] = field(default_factory=dict)
    """The Stacks as they were when the last poll began."""
    commits: Mapping[str, str] = field(default_factory=dict)
    """The commit of each ref, by its full name, from the last poll that succeeded."""
    has_same_files: Mapping[Comparison, bool] = field(default_factory=dict)
    """Whether those commits leave the Stacks' selected files as they were."""
    failure: PollFailure | None = None
    failures: int = 0
    failing_since: float = 0
    unaffected: Mapping[ObjectKey, PollTrigger] = field(default_factory=dict)
    """After a single lost poll, these Stacks go on with the commits of the one before."""

    def after_failure(
        self, triggers: Mapping[ObjectKey, PollTrigger], failure: PollFailure, now: float
    ) -> "Polled":
        return replace(
            self,
            triggers=triggers,
            failure=failure,
            failures=self.failures + 1,
            failing_since=self.failing_since if self.failure else now,
            unaffected={} if self.failure else self.triggers,
        )

    @property
    def has_lost_one(self) -> bool:
        """Whether a single poll was lost. That is not reported."""
        return self.failures == 1 and self.failure is not None and self.failure.is_brief

    @property
    def answered(self) -> Mapping[ObjectKey, PollTrigger]:
        """The Stacks as they were at the start of the poll whose result counts."""
        return self.unaffected if self.has_lost_one else self.triggers

    def wait(self, period: float, random: float) -> float:
        """Return the seconds until the next poll."""
        if self.failure:
            cause = self.failure.cause
            backoff = backoff_with(self.failures, cause.first_wait, cause.longest_wait, random)
            return backoff + self.failure.pause
        return period * (1 + _JITTER * (2 * random - 1))


def polled_ref(stack: Stack) -> GitRef | None:
    """Return the branch or tag to poll for the Stack, if it may need the newest commit."""
    git = stack.origin.place
    if not isinstance(git, GitRef) or git.is_pinned or not is_ref_name(git.ref):
        return None
    hold_lacks_commit = stack.annotations.hold_id and not _deployed_commit(stack, git)
    return git if _may_run(stack) or hold_lacks_commit else None


def needs_poll(stack: Stack, now: float) -> bool:
    """Tell whether the Stack needs a poll now. A hold needs one only until its time is up."""
    return polled_ref(stack) is not None and (_may_run(stack) or _is_held(stack, now))


def _may_run(stack: Stack) -> bool:
    """Return whether the Stack may run the newest commit without a person's help."""
    spec = stack.spec
    status = stack.status
    if spec.suspend or stack.is_released:
        return False
    if not stack.deleted_at:
        return True
    knows_project = (status.identity and not status.identity.preview_only) or status.project_info
    return spec.destroy_on_finalize and (spec.always_runs_program or not knows_project)


def _is_held(stack: Stack, now: float) -> bool:
    return now < stack.annotations.hold_until


def resolve_without_poll(stack: Stack, git: GitRef, now: float) -> Source | Unresolved:
    """Return the commit of a Stack that needs no poll.

    A suspended Stack stays at the last commit that it saw. A destroy and a hold get the commit
    that was deployed.
    """
    url = str(git.repository.url)
    if git.is_pinned:
        return Source(url, "", git.ref.lower(), GIT)
    is_idle = stack.spec.suspend and not (stack.deleted_at or _is_held(stack, now))
    if is_idle and (commit := _last_seen_commit(stack)):
        return Source(url, "", commit, GIT)
    if deployed := _deployed_commit(stack, git):
        return deployed
    if stack.spec.suspend:
        message = f'no run starts until `flumi resume`. No commit of "{git.ref}" is known yet'
        return Unresolved(Reason.SUSPENDED, message)
    return unavailable(f"the status records no commit of {url}")


def _last_seen_commit(stack: Stack) -> str | None:
    run = stack.status.current_update
    plan = stack.status.plan
    rejection = stack.status.rejection
    last = stack.status.last_update
    newest_first = (
        run and run.commit,
        plan and plan.commit,
        rejection and rejection.plan.commit,
        last and (last.seen_commit or last.commit),
    )
    return next((commit for commit in newest_first if commit and is_commit(commit)), None)


def _deployed_commit(stack: Stack, git: GitRef) -> Source | None:
    deployed = stack.status.deployed_source
    if deployed and deployed.kind == GIT:
        return Source(deployed.url, "", deployed.revision, GIT)
    last = stack.status.last_update
    if last is None:
        return None
    commit = last.seen_commit or last.last_successful_commit or ""
    return Source(str(git.repository.url), "", commit, GIT) if is_commit(commit) else None


def resolve_polled(stack: Stack, git: GitRef, polled: Polled, now: float) -> Resolution:
    """Return the commit that the polls have found for the Stack, or why there is none.

    After a request to poll, the last result stands until the next. So webhooks hold no work up.
    """
    failure = polled.failure
    if not PollTrigger.of(stack).has_same_edits(polled.answered.get(stack.key)):
        return _wait_for_poll(stack, git, now)
    if failure and not polled.has_lost_one:
        return _after_failure(stack, failure, polled.failing_since + OUTAGE_SECONDS - now)
    return _commit_for(stack, git, polled.commits)


def comparisons_for(stacks: Iterable[Stack], commits: Mapping[str, str]) -> Iterator[Comparison]:
    """Yield what the Stacks would like to know about their refs' newest commits."""
    for stack in stacks:
        git = polled_ref(stack)
        source = _commit_for(stack, git, commits) if git else None
        if isinstance(source, Source) and (comparison := comparison_for(stack, source.revision)):
            yield comparison


def _wait_for_poll(stack: Stack, git: GitRef, now: float) -> Unresolved | NotListed:
    """Wait for a poll. The conditions say so only after an edit or a request to run."""
    status = stack.status
    observed = (status.observed_generation, status.observed_reconcile_request or "")
    if observed == (stack.generation, stack.annotations.reconcile_request) or _is_held(stack, now):
        return NotListed(_POLL_RECHECK_SECONDS)
    message = f'asking {git.repository.url} for the commit of "{git.ref}"'
    return Unresolved(Reason.STACK_PROCESSING, message)


def _after_failure(stack: Stack, failure: PollFailure, seconds_to_stall: float) -> Unresolved:
    # A new leader does not know when the outage began, but the status shows that it has lasted.
    stalled = stack.status.condition(STALLED)
    has_stalled = stalled is not None and stalled.message == failure.message
    if failure.cause is FailureCause.OUTAGE and seconds_to_stall > 0 and not has_stalled:
        return Unresolved(Reason.SOURCE_UNREACHABLE, failure.message, seconds_to_stall)
    return unavailable(failure.message)


def _commit_for(stack: Stack, git: GitRef, commits: Mapping[str, str]) -> Source | Unresolved:
    """Return the commit of the Stack's ref, or why it has none.

    A name keeps the kind of ref that it first meant, since another may hold any other commit.
    """
    url = git.repository.url
    found = first_match(git.ref, commits)
    recorded = stack.status.followed_ref
    followed = recorded if recorded in full_names(git.ref) else found
    if followed and followed in commits:
        return Source(str(url), "", commits[followed], GIT, followed)
    if found is None:
        return unavailable(explain_missing(git.ref, url))
    return unavailable(
        f"{url} no longer has {followed}, which this Stack follows. Restore it. Or, to deploy"
        f' {found} instead, write "{found}" in place of "{git.ref}" in the spec'
    )
