"""The invariants about a run's inputs: outputs, watched Secrets, paths and shared sources."""

from agent.redaction import MASK
from kube.conditions import READY
from tests.simulation.api_server import SECRET, files_of
from tests.simulation.violation import require

REAL_OUTPUTS = "a run gets another Stack's real output, and a secret one as a secret"
SKIP_IS_SAFE = "a revision is skipped only if it changes none of the Stack's paths"
NO_NEEDLESS_RUN = "no run repeats a successful one, unless something that it uses has changed"
SHARING_IS_ALLOWED = "no update uses a source in another namespace, unless the manager allows it"


def uses_secret(spec):
    return bool(spec.keys() & {"envSecrets", "secretsRef"})


class InputChecks:
    def __init__(self, world, runs):
        self.world, self.api, self.runs = world, world.api, runs

    def run_started(self, run, stack, spec):
        current = stack.status.current_update
        if not run.kind.endswith("destroy"):
            is_allowed = self.world.shares_sources or "fluxSource" not in spec
            require(is_allowed, SHARING_IS_ALLOWED, "%s started", run.name)
            require(
                run.given.keys() == spec.get("configFrom", {}).keys(),
                REAL_OUTPUTS,
                "%s lacks one",
                run.name,
            )
        for key, (value, is_secret) in run.given.items():
            is_real = value != MASK and is_secret == (key == "token")
            require(is_real, REAL_OUTPUTS, "%s gets %r for %s", run.name, value, key)
        last = stack.status.last_update
        earlier = last and last.state == "succeeded" and self.runs.get(last.name)
        if earlier and current.type == "up" and not run.refreshes and not stack.status.conflict:
            since = range(last.generation, run.generation + 1)
            is_same = (
                {self.api.wish_at(run.stack_uid, each) for each in since} == {earlier.wish}
                and last.reconcile_request == current.reconcile_request
                and self._files_for(spec, earlier) == self._files_for(spec, run)
                and earlier.given == run.given
                and not (uses_secret(spec) and self._secret_was_written(last))
            )
            require(not is_same, NO_NEEDLESS_RUN, "%s repeats %s", run.name, earlier.name)

    def status_written(self, stack):
        last = stack.status.last_update
        if last and last.seen_commit:
            has_same_files = files_of(last.seen_commit) == files_of(last.commit)
            is_safe = has_same_files and last.state == "succeeded"
            require(is_safe, SKIP_IS_SAFE, "%s is skipped", last.seen_commit)

    def has_latest(self, stack):
        """Tell whether the last run of a Ready Stack had today's outputs and watched Secret."""
        spec, run = self.api.spec_of(stack), self.runs.get(stack.status.last_update.name)
        if run is None:
            return True
        is_watched = uses_secret(spec) and SECRET in self.api.labelled_secrets
        if is_watched and run.secret_version != self.api.secret_version:
            return False
        for key, use in spec.get("configFrom", {}).items():
            other = self.api.stacks.get(stack.key._replace(name=use["stack"]))
            if other is None:
                return False
            theirs = other.status.last_update and self.runs.get(other.status.last_update.name)
            ready = other.status.condition(READY)
            is_final = theirs and theirs.kind == "up" and ready.status == "True"
            if is_final and run.given[key][0] != theirs.outputs[use["output"]]:
                return False
        return True

    def lacks_an_output(self, stack):
        for use in self.api.spec_of(stack).get("configFrom", {}).values():
            other = self.api.stacks.get(stack.key._replace(name=use["stack"]))
            if not (other and use["output"] in (other.status.outputs or ())):
                return True
            if use["output"] == "token" and not other.status.outputs_secret:
                return True
        return False

    def _secret_was_written(self, last):
        seen = int(last.watched[0].partition("@")[2]) if last.watched else 0
        return self.api.secret_written_at > seen

    def _files_for(self, spec, run):
        return files_of(run.revision) if "paths" in spec else run.revision
