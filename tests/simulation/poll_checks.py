"""The invariants about polling git."""

from tests.simulation.invariants import FRESH_COMMIT, POLLS_BOUNDED
from tests.simulation.revisions import revision_of
from tests.simulation.violation import require

# These are a little less than the period and the first backoff, at their lowest jitter.
_SHORTEST_PERIOD_SECONDS = 53
_SHORTEST_RETRY_SECONDS = 3.5


class PollChecks:
    def __init__(self, world):
        self._world = world
        self._git_host = world.git_host
        self._extra_polls = 0
        """How many polls may come early. Each new manager and each edit of a Stack allows one."""
        self._next_poll_at = 0
        self._pushes_before = {}
        """How many pushes came before each generation and each request of a Stack."""

    def allow_poll(self):
        self._extra_polls += 1

    def stack_changed(self, before, stack):
        if "branch" not in stack.spec:
            return
        for cause in _causes_in(stack):
            self._pushes_before.setdefault(cause, len(self._git_host.past_heads) - 1)
        if before is None or _what_users_set(before) != _what_users_set(stack):
            self.allow_poll()

    def poll_began(self):
        now = self._world.clock.now
        is_followed = any("branch" in stack.spec for stack in self._world.stacks.all())
        is_recent = self._world.manager.is_behind() or now < self._world.stacks.changed_at + 1
        require(is_followed or is_recent, POLLS_BOUNDED, "no Stack follows the repository")
        if now < self._next_poll_at:
            self._extra_polls -= 1
            early = self._next_poll_at - now
            require(self._extra_polls >= 0, POLLS_BOUNDED, "one comes %.1f s early", early)
        gap = _SHORTEST_RETRY_SECONDS if self._git_host.is_down else _SHORTEST_PERIOD_SECONDS
        self._next_poll_at = now + gap

    def run_started(self, run, stack):
        """Check the run's commit. A destroy may use the one that was deployed instead."""
        if "branch" not in stack.spec or run.kind.endswith("destroy"):
            return
        targets = [revision_of(each.commit) for each in stack.status.rollbacks]
        allowed = {*self.heads_since_edit(stack), *targets}
        require(run.revision in allowed, FRESH_COMMIT, "%s has %s", run.name, run.revision)

    def pushes_before_edit(self, stack):
        return max(self._pushes_before[cause] for cause in _causes_in(stack))

    def heads_since_edit(self, stack):
        since = self.pushes_before_edit(stack)
        return {heads.get(stack.spec["branch"]) for heads in self._git_host.past_heads[since:]}


def _causes_in(stack):
    return (
        (stack.uid, stack.generation),
        (stack.uid, stack.annotations.reconcile_request),
        (stack.uid, "rollback", stack.annotations.rollback.subject),
    )


def _what_users_set(stack):
    return stack.generation, stack.annotations
