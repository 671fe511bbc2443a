"""The invariants about a run's inputs: outputs, the Secret, paths and shared sources."""

import math

from agent.redaction import MASK
from kube.objects import epoch_of
from tests.simulation.api_server import key_of
from tests.simulation.invariants import (
    NO_NEEDLESS_RUN,
    NOT_STALE,
    REAL_OUTPUTS,
    SHARING_IS_ALLOWED,
    SKIP_IS_SAFE,
)
from tests.simulation.revisions import files_of, files_that_count, revision_of
from tests.simulation.situations import Situation
from tests.simulation.violation import require

_RESYNC_SECONDS = 60


def uses_secret(spec):
    return "envSecrets" in spec or "secretsRef" in spec


def resync_time_of(stack):
    """Return when the Stack's last success is due to be repeated. That may be infinity."""
    last = stack.status.last_update
    if not (stack.spec.get("continueResyncOnCommitMatch") and last and last.state == "succeeded"):
        return math.inf
    return epoch_of(last.last_resync_time) + _RESYNC_SECONDS


class InputChecks:
    def __init__(self, world, runs):
        self._world = world
        self._runs = runs
        self._secret_at = {}
        """The Secret's value when each revision, generation and request came to be."""

    def note_cause(self, cause):
        self._secret_at.setdefault(cause, self._world.secret.value)

    def stack_changed(self, stack):
        self.note_cause((stack.uid, stack.generation))
        self.note_cause((stack.uid, stack.annotations.reconcile_request))

    def run_started(self, run, stack, spec):
        if not run.kind.endswith("destroy"):
            is_allowed = self._world.shares_sources or "fluxSource" not in spec
            require(is_allowed, SHARING_IS_ALLOWED, "%s started", run.name)
            has_all = run.given.keys() == spec.get("configFrom", {}).keys()
            require(has_all, REAL_OUTPUTS, "%s lacks one", run.name)
            if uses_secret(spec):
                self._check_secret(run, stack)
        for key, (value, is_secret) in run.given.items():
            is_real = value != MASK and is_secret == (key == "token")
            require(is_real, REAL_OUTPUTS, "%s gets %r for %s", run.name, value, key)
        self._check_needed(run, stack, spec)

    def status_written(self, stack):
        last = stack.status.last_update
        if last and last.seen_commit:
            skipped = revision_of(last.seen_commit)
            has_same_files = files_of(skipped) == files_of(revision_of(last.commit))
            is_safe = has_same_files and last.state == "succeeded"
            require(is_safe, SKIP_IS_SAFE, "%s is skipped", skipped)
            self._world.note(Situation.SKIP_WITHOUT_POD, when=stack.status.last_check is None)

    def has_new_values(self, stack, update, given):
        """Tell whether the Secret or an output may differ from those that an update has got."""
        if uses_secret(stack.spec) and self._secret_was_written_since(update):
            return True
        for key, use in stack.spec.get("configFrom", {}).items():
            producer = key_of(use["stack"])
            runs = [run for run in self._runs.values() if run.announcer.key == producer]
            values = [run.outputs[use["output"]] for run in runs if run.kind == "up"]
            value = given.get(key, [None])[0]
            if value not in values or set(values[values.index(value) :]) != {value}:
                return True
        return False

    def _check_secret(self, run, stack):
        request = stack.status.current_update.reconcile_request or ""
        causes = (run.revision, (stack.uid, run.generation), (stack.uid, request))
        due = max(self._secret_at[cause] for cause in causes)
        require(run.secret_value >= due, NOT_STALE, "%s has an older one", run.name)

    def _check_needed(self, run, stack, spec):
        current = stack.status.current_update
        last = stack.status.last_update
        earlier = last and last.state == "succeeded" and self._runs.get(last.name)
        if not earlier or current.type != "up" or run.refreshes or stack.status.conflict:
            return
        if stack.status.history[0].state == "stopped":  # A round has changed the state since.
            return
        generations = range(self._world.stacks.generation_of(stack.uid, last), run.generation + 1)
        wishes = {self._world.stacks.wish_at(run.stack_uid, each) for each in generations}
        is_same = (
            wishes == {earlier.wish}
            and last.reconcile_request == current.reconcile_request
            and last.rollback == current.rollback
            and self._world.clock.now < resync_time_of(stack)
            and files_that_count(spec, earlier.revision) == files_that_count(spec, run.revision)
            and earlier.given == run.given
            and not (uses_secret(spec) and self._secret_was_written_since(last))
        )
        require(not is_same, NO_NEEDLESS_RUN, "%s repeats %s", run.name, earlier.name)

    def _secret_was_written_since(self, last):
        seen = int(last.watched[0].partition("@")[2]) if last.watched else 0
        return self._world.secret.labelled_write > seen
