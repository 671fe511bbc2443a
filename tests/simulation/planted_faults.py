"""Faults that the simulation must catch. They prove that its checks can fail."""

from controllers.api import summary
from controllers.stack.act import ActionRunner
from controllers.stack.controller import StackController
from controllers.stack.model.kinds import Ending
from controllers.stack.model.requests import RunRequest
from controllers.stack.model.stack import Stack
from controllers.stack.rules import approval, hold, rest, schedule
from controllers.stack.rules.deletion import doubts, release, successors
from controllers.stack.rules.inputs import config_from, rotation
from controllers.stack.rules.ownership import claims
from controllers.stack.rules.run import ending, following, path_filter, results, starting
from controllers.stack.rules.status import ownership, plan, rounds, unfinished
from controllers.stack.rules.workspace import image_choice, omissions, reuse, steps
from controllers.stack.run import calls, records, requests
from controllers.stack.run.retention import Retention
from controllers.stack.sources import branches
from controllers.stack.sources.branches import Polled
from controllers.stack.sources.polls import Polls
from controllers.stack.sources.sharing import Sharing
from controllers.stack.status_writer import StatusWriter
from controllers.stack.workspace.slots import Slots
from kube.workqueue import WorkQueue
from tests.simulation import invariants, planner
from tests.simulation.planted_preview_faults import PREVIEW_FAULTS
from tests.simulation.planted_team_faults import TEAM_FAULTS
from tests.simulation.planting import PlantedFault

_IN_THE_RULES = {
    "every project runs in the small image": PlantedFault(
        image_choice.toolchain_for,
        old="not (loaded.toolchain and isinstance(request.source, Source))",
        new="True",
        breaks=invariants.HAS_RUNTIME,
    ),
    "another Stack's claim is ignored": PlantedFault(
        claims.conflict_in_cluster,
        old="key == stack.key or",
        new="True or",
        breaks=invariants.ONE_OWNER,
    ),
    "the backend's mark is ignored": PlantedFault(
        claims.conflict_in_backend,
        old="other is None or",
        new="True or",
        breaks=invariants.NO_TAKEOVER,
    ),
    "a name means the same in every cluster": PlantedFault(
        claims._is_heir_of,
        old="last.installation == own.installation",
        new="True",
        breaks=invariants.NO_TAKEOVER,
    ),
    "a Stack that has not run yet wants nothing": PlantedFault(
        successors._wants,
        old="_guess_from_spec(other, seen.neighbours.projects.get(other.key), stack)",
        new="_Wants.NO",
        breaks=invariants.STILL_WANTED,
    ),
    "a Stack that never ran goes in silence": PlantedFault(
        release.release_if_no_destroy_is_needed,
        old="(is_asked_for or _has_deployed(stack.status))",
        new="_has_deployed(stack.status)",
        breaks=invariants.SKIP_IS_TOLD,
    ),
    "an orphaning deletion destroys": PlantedFault(
        release._why_not_destroyed,
        old="Cascade.ORPHAN in (seen.cascade, status.cascade)",
        new="False",
        breaks=invariants.ASKED_FOR,
    ),
    "every pod counts as fresh": PlantedFault(
        reuse._is_fresh,
        old=" and pod.stamp == stamp_for(seen, request)",
        new="",
        breaks=invariants.NOT_STALE,
    ),
    "the identity is not stored": PlantedFault(
        ownership.with_claim,
        old="identity=identity, ",
        new="",
        breaks=invariants.IDENTITY_FIRST,
    ),
    "destroyOnFinalize is ignored": PlantedFault(
        release._destroy_is_asked_for,
        old="stack.spec.destroy_on_finalize or not stack.spec.json",
        new="True",
        breaks=invariants.ASKED_FOR,
    ),
    "a failed destroy counts as done": PlantedFault(
        release._is_destroyed,
        old="last.state == SUCCEEDED and ",
        new="",
        breaks=invariants.FINALIZER_LAST,
    ),
    "a vanished pod counts as dead": PlantedFault(
        results.record_loss,
        old="without_dead_holders(status)",
        new="with_dead_holders(status, run.lock_holder)",
        breaks=invariants.NO_OVERLAP,
    ),
    "silence counts as a run that never started": PlantedFault(
        following._ask_agent,
        old="Answer.NO_SUCH_RUN",
        new="Answer.NO_SUCH_RUN | Answer.NO_REPLY",
        breaks=invariants.RECORDED_ONCE,
    ),
    "a failure is recorded again after a lost reply": PlantedFault(
        steps._last,
        old="use and use.name == last_action.action.request.name",
        new="False",
        breaks=invariants.RECORDED_ONCE,
        or_breaks=invariants.RECORDS_BOUNDED,
    ),
    "a Stack that joins the queue wakes itself": PlantedFault(
        Slots.note_need,
        old="other_than=key",
        new="",
        breaks=invariants.NO_HOT_LOOP,
    ),
    "a new revision starts no run": PlantedFault(
        schedule.why_due,
        old="last.covered_inputs",
        new="inputs.__class__(**last.input_fields() | {'commit': inputs.commit, 'digest': None})",
        breaks=invariants.SETTLES,
    ),
    "an approval is for any plan": PlantedFault(
        plan.with_new_plan,
        old="needs_approval=needs_approval)",
        new="needs_approval=needs_approval and not stack.approvals)",
        breaks=invariants.APPROVED,
    ),
    "a plan's id does not depend on the source": PlantedFault(
        starting.plan_salt,
        old="inputs.commit and (files or inputs.commit),",
        new="",
        breaks=invariants.APPROVED,
    ),
    "a plan is carried out at once": PlantedFault(
        requests.start_request,
        old="kind.operation",
        new="kind.planned_or_self.operation",
        breaks=invariants.READ_ONLY,
    ),
    "a masked output is passed on as it is": PlantedFault(
        config_from._value_in,
        old="value == MASK",
        new="False",
        breaks=invariants.REAL_OUTPUTS,
    ),
    "a secret output never changes": PlantedFault(
        config_from._secret_value_in,
        old="(secret.digests or {}).get(use.output, last_run)",
        new="None",
        breaks=invariants.SETTLES,
    ),
    "any run changes a secret output": PlantedFault(
        config_from._secret_value_in,
        old="(secret.digests or {}).get(use.output, last_run)",
        new="last_run",
        breaks=invariants.NO_NEEDLESS_RUN,
    ),
    "a Secret's version does not count": PlantedFault(
        rotation.versions_for,
        old="{version}",
        new="1",
        breaks=invariants.SETTLES,
    ),
    "the hashes of the paths are not compared": PlantedFault(
        path_filter._if_deployed,
        old=" or last.paths_digest != files",
        new="",
        breaks=invariants.SKIP_IS_SAFE,
    ),
    "any commit that a poll has compared has the same files": PlantedFault(
        path_filter._paths_known_from_poll,
        old="seen.has_same_files.get(comparison)",
        new="comparison in seen.has_same_files",
        breaks=invariants.SKIP_IS_SAFE,
    ),
    "any namespace's source may be used": PlantedFault(
        Sharing.refusal,
        old="self.is_allowed and ",
        new="",
        breaks=invariants.SHARING_IS_ALLOWED,
    ),
    "a person may deploy whatever the workspace has": PlantedFault(
        hold._grant,
        old="_why_state_only(stack, ready)[:MAX_MESSAGE_LENGTH] or None",
        new="None",
        breaks=invariants.USERS_PROJECT,
    ),
    "a project runs without its submodule": PlantedFault(
        omissions.refusal_for,
        old="if not needed",
        new="if True",
        breaks=invariants.USERS_PROJECT,
    ),
    "an unfinished create is repeated": PlantedFault(
        unfinished.refusal_to_repeat,
        old="creates.may_repeat or",
        new="True or",
        breaks=invariants.NO_SECOND_CREATE,
    ),
    "a deletion that nobody saw is taken for a plain one": PlantedFault(
        doubts.stop_if_in_doubt,
        old="stack.status.cascade == Cascade.UNKNOWN",
        new="False",
        breaks=invariants.ASKED_FOR,
    ),
    "resuming counts as an edit": PlantedFault(
        Stack.spec_version.fget,
        old="{self.spec.digest}",
        new="{self.generation}",
        breaks=invariants.NO_NEEDLESS_RUN,
        or_breaks=invariants.WINDOWS_ARE_NO_EDIT,
    ),
    "a waiting Stack shows as running": PlantedFault(
        summary.summarize,
        old="elif status.current_update:",
        new="elif True:",
        breaks=invariants.STATE_AGREES,
    ),
    "a failed attempt shows as ready": PlantedFault(
        rest.rest,
        old="last.state == FAILED",
        new="False",
        breaks=invariants.CONDITIONS_AGREE,
    ),
}

_AROUND_THE_RULES = {
    "a change during a pass is forgotten": PlantedFault(
        WorkQueue.add,
        old="if key not in self._pending:",
        new="if key not in self._pending and key not in self._running:",
        breaks=invariants.SETTLES,
    ),
    "a failed pass is not repeated": PlantedFault(
        WorkQueue._retry_later,
        old="self.add_after(key, max(wait, shortest_wait))",
        new="pass",
        breaks=invariants.SETTLES,
        or_breaks=invariants.RECORDED_ONCE,
    ),
    "a failed pass is repeated at once": PlantedFault(
        WorkQueue._retry_later,
        old="max(wait, shortest_wait)",
        new="0",
        breaks=invariants.NO_HOT_LOOP,
    ),
    "the loop does not look again in time": PlantedFault(
        StackController._decide_and_act,
        old="decision.recheck is not None",
        new="False",
        breaks=invariants.SETTLES,
    ),
    "the loop acts before it writes the status": PlantedFault(
        StackController._decide_and_act,
        old="stack = await self._writer.write(stack, decision)",
        new=(
            "await self._runner.act(stack, decision.action); "
            "return await self._writer.write(stack, decision)"
        ),
        breaks=invariants.IDENTITY_FIRST,
    ),
    "a slow action ends in silence": PlantedFault(
        ActionRunner._act_in_background,
        old="self._wake(stack.key)",
        new="pass",
        breaks=invariants.SETTLES,
    ),
    "a warm pod gets no new stamp": PlantedFault(
        ActionRunner._stamp,
        old="await self._workspaces.stamp(stack, stamp)",
        new="pass",
        breaks=invariants.NOT_STALE,
        or_breaks=invariants.SETTLES,
    ),
    "a Stack is released without its Event": PlantedFault(
        ActionRunner._release,
        old="if action.event:",
        new="if False:",
        breaks=invariants.SKIP_IS_TOLD,
    ),
    "a status is written over a newer Stack": PlantedFault(
        StatusWriter.write,
        old="stack.key, stack.version,",
        new="stack.key, self._stacks.records.get(stack.key, stack).version,",
        breaks=invariants.CONDITIONS_AGREE,
    ),
    "an unchanged status is written again": PlantedFault(
        StatusWriter.write,
        old=" or status == stack.status",
        new="",
        breaks=invariants.QUIET,
    ),
    "only a success gets a record": PlantedFault(
        StatusWriter.write,
        old="if decision.ended:  #",
        new="if decision.ended and not decision.ended.failure:  #",
        breaks=invariants.ONE_RECORD,
    ),
    "old records stay": PlantedFault(
        StatusWriter.write,
        old="if record_version:",
        new="if False:",
        breaks=invariants.RECORDS_BOUNDED,
    ),
    "the last failure's record is pushed out": PlantedFault(
        Retention.outdated,
        old="all(seen[mark] > 1 for mark in marks)",
        new="True",
        breaks=invariants.RECORDS_BOUNDED,
    ),
    "every record shows a success": PlantedFault(
        records._record_of,
        old="state=ending.state",
        new='state="succeeded"',
        breaks=invariants.RECORD_AGREES,
    ),
    "a poll wakes no Stack": PlantedFault(
        Polls._note_result,
        old="poll.polled != before",
        new="False",
        breaks=invariants.SETTLES,
        or_breaks=invariants.QUIET,
    ),
    "each pass starts a poll of its own": PlantedFault(
        Polls.resolve,
        old="poll.task is None",
        new="True",
        breaks=invariants.POLLS_BOUNDED,
    ),
    "a host that is down is asked without a pause": PlantedFault(
        Polled.wait,
        old="return backoff + ",
        new="return ",
        breaks=invariants.POLLS_BOUNDED,
    ),
    "a Stack goes on with old commits in an outage": PlantedFault(
        branches.resolve_polled,
        old="failure and not polled.has_lost_one",
        new="failure and not polled.commits",
        breaks=invariants.FRESH_COMMIT,
    ),
    "a request waits for no new poll": PlantedFault(
        branches.resolve_polled,
        old="not PollTrigger.of(stack).has_same_edits(polled.answered.get(stack.key))",
        new="stack.key not in polled.answered",
        breaks=invariants.FRESH_COMMIT,
    ),
}

_ABOUT_PLANS = {
    "a plan that needs no approval does not bind its run": PlantedFault(
        RunRequest.binding_plan_id.fget,
        old='self.approval != "Never"',
        new="self.plan and self.plan.needs_approval",
        breaks=invariants.APPROVED,
        or_breaks=invariants.ADOPTED_WITH_CARE,
    ),
    "the agent is not told that a plan will be read": PlantedFault(
        requests.start_request,
        old="approval=request.approval",
        new='approval="Destructive"',
        breaks=invariants.APPROVED,
    ),
    "a plan's id ignores the paths": PlantedFault(
        starting.plan_salt,
        old="selection.paths.digest or ",
        new="",
        breaks=invariants.APPROVAL_HOLDS,
    ),
    "a plan's id depends on the commit": PlantedFault(
        starting.plan_salt,
        old="selection.git_tree or ",
        new="",
        breaks=invariants.APPROVAL_HOLDS,
    ),
    # Only the agent sees values, so this fault is in its model.
    "a plan's id binds a volatile value": PlantedFault(
        planner._common_steps,
        old="step.without_stamp()",
        new="step",
        breaks=invariants.APPROVAL_HOLDS,
    ),
    "the CLI's resources are adopted without a plan": PlantedFault(
        starting._begins_adoption,
        old="not ready.has_owner",
        new="False",
        breaks=invariants.ADOPTED_WITH_CARE,
    ),
    "an update with policies is not planned first": PlantedFault(
        approval.needs_plan,
        old="has_policies and kind.deploys",
        new="False",
        breaks=invariants.POLICY_FIRST,
    ),
    "the agent gets no policy packs": PlantedFault(
        requests._options_for,
        old="action.policy_packs",
        new="()",
        breaks=invariants.POLICY_FIRST,
    ),
    "a round is recorded as a failure": PlantedFault(
        Ending.state.fget,
        old="self.failure_of_run.reason is Reason.OUTSIDE_PLAN",
        new="False",
        breaks=invariants.ROUND_IS_NO_FAILURE,
    ),
    "a round sends a warning": PlantedFault(
        ending._record_round,
        old='"Normal"',
        new='"Warning"',
        breaks=invariants.ROUND_IS_NO_FAILURE,
    ),
    "rounds are not counted": PlantedFault(
        rounds.with_round,
        old="earlier.count + 1 if earlier else 1",
        new="1",
        breaks=invariants.ROUNDS_BOUNDED,
    ),
    "the same refusal may come again": PlantedFault(
        rounds.failure_if_hopeless,
        old="earlier and earlier.refusal ==",
        new="False and earlier.refusal ==",
        breaks=invariants.ROUNDS_BOUNDED,
    ),
    "a round makes no run due": PlantedFault(
        schedule.why_due,
        old="rounds := stack.status.rounds",
        new="rounds := None",
        breaks=invariants.READY_MEANS_DONE,
    ),
    "a plan binds a run that needs no approval": PlantedFault(
        approval.advance,
        old="request.kind, request.inputs))",
        new="request.kind, request.inputs).replace('Never', 'Destructive'))",
        breaks=invariants.UNPLANNABLE_IS_TRUE,
    ),
    "the approved plan's record is pushed out": PlantedFault(
        Retention.outdated,
        old="set(approved)",
        new="set()",
        breaks=invariants.RECORDS_BOUNDED,
    ),
    "a StackDiff has no owner": PlantedFault(
        records._diff_manifest,
        old='"ownerReferences"',
        new='"others"',
        breaks=invariants.DIFF_HAS_RECORD,
    ),
    "no StackDiff is created": PlantedFault(
        records.Records.create,
        old="if created and 0",
        new="if False and 0",
        breaks=invariants.DIFF_HAS_RECORD,
    ),
    "a diff is taken for the log": PlantedFault(
        calls._details_in,
        old="log=report.log",
        new="log=report.diff",
        breaks=invariants.DIFF_STAYS_PRIVATE,
    ),
}

PLANTED_FAULTS = _IN_THE_RULES | _AROUND_THE_RULES | _ABOUT_PLANS | TEAM_FAULTS | PREVIEW_FAULTS
