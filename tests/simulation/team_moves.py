"""What the moves of a team do: its decisions, its windows and its installation."""

from controllers.api.annotations import REFRESH_REQUEST, REJECTED_PLAN, ROLLBACK
from controllers.api.windows import FREEZES
from tests.simulation.git_host import MAIN_BRANCH, REPOSITORY
from tests.simulation.timetable import FOR_EVER, PRODUCTION, period_fields

_SLOW_LIST_SECONDS = 9
_LONGEST_RELIST_SECONDS = 6
"""An informer whose list has failed tries again within this time."""
_A_GOOD_MINUTE = 70


def make(world, move, stack):
    _change_cluster(world, move)
    if stack:
        _decide(world.people, move, stack)
        _change_stack(world, move, stack)


def _change_cluster(world, move):
    match move.verb:
        case "install or remove the policy":
            world.policy.is_installed = not world.policy.is_installed
            if world.policy.is_installed:
                world.judge.signatures.policy_installed()
        case "sign falsely":
            world.people.signs_falsely = True
        case "freeze":
            world.freezes.create(scope=move.subject, when=move.detail)
        case "freeze all Stacks for good":
            world.freezes.create(scope="all Stacks", when=FOR_EVER)
        case "lift the freezes":
            world.freezes.delete_all()
        case "run the manager":
            world.freezes.set_obstacle(move.detail)
        case "show the Freezes" if world.freezes.is_hidden:
            world.freezes.set_obstacle(None)
            world.faults.lag(FREEZES.plural, _LONGEST_RELIST_SECONDS)
            world.faults.expect_retry_within(_LONGEST_RELIST_SECONDS)
        case "restart with slow Freezes":
            world.freezes.time_out_lists(_SLOW_LIST_SECONDS)
            world.faults.expect_retry_within(_SLOW_LIST_SECONDS + _LONGEST_RELIST_SECONDS + 1)
            world.restart_manager(world.shares_sources)
        case "let a minute pass":
            world.let_pass(_A_GOOD_MINUTE)


def _decide(people, move, stack):
    match move.verb:
        case "reject the plan of" if stack.status.plan:
            people.reject(stack)
        case "override the windows of" if stack.status.plan:
            people.approve(stack, overrides=True)
        case "request a rollback of":
            people.roll_back(stack, move.detail)
        case "put back the former rollback of":
            people.put_back_rollback(stack)
        case "end the rollback of":
            people.end_rollback(stack)


def _change_stack(world, move, stack):
    stacks = world.stacks
    match move.verb:
        case "request a refresh of":
            stacks.annotate(stack, REFRESH_REQUEST, world.api.new_id("refresh"))
        case "remove the rollback annotation of":
            stacks.annotate(stack, ROLLBACK, None)
        case "remove the rejection annotation of":
            stacks.annotate(stack, REJECTED_PLAN, None)
        case "add a window to":
            window_type, when = move.detail
            window = {"name": world.api.new_id("window"), "type": window_type}
            window |= period_fields(when, world.clock.now)
            stacks.edit(stack, {"windows": [window, *stack.spec.get("windows", ())]})
        case "turn on the resync of":
            stacks.edit(stack, {"continueResyncOnCommitMatch": True})
        case "remove the windows of":
            stacks.edit(stack, {"windows": None})
        case "add a dependent to":
            needs = {"prerequisites": [{"name": stack.key.name}]}
            stacks.create(f"after-{stack.key.name}", needs)
        case "switch the source of" if "branch" in stack.spec:
            stacks.edit(stack, {"programRef": {"name": "app"}, "projectRepo": None, "branch": None})
        case "switch the source of" if world.history.uses_git and "fluxSource" not in stack.spec:
            git = {"programRef": None, "projectRepo": REPOSITORY, "branch": MAIN_BRANCH}
            stacks.edit(stack, git)
        case "label or unlabel":
            is_labelled = PRODUCTION.items() <= stack.labels.items()
            stacks.set_labels(stack, {} if is_labelled else PRODUCTION)
