"""The steps of a preview's one attempt. They pass the same checks as the Stack's own plan."""

from collections.abc import Mapping

import orjson

from agent import diffs
from agent.git.refs import OWN_REFS, explain_missing, first_match, is_commit, is_ref_name
from agent.ownership import Owner
from controllers.api.inputs import Inputs
from controllers.api.reasons import Reason
from controllers.api.stack_preview import StackPreview
from controllers.stack.model.actions import LoadProject, SelectStack, StartRun
from controllers.stack.model.origin import GitRef
from controllers.stack.model.pod_settings import PodSettings
from controllers.stack.model.requests import RunRequest
from controllers.stack.model.results import Failure, ProjectLoaded, RunReport
from controllers.stack.model.source import GIT, Source
from controllers.stack.model.stack import Stack
from controllers.stack.pod.pod_spec import claim_under
from controllers.stack.pod.preview_pod import origin_of_previews
from controllers.stack.pod.references import Reference
from controllers.stack.rules import deployed
from controllers.stack.rules.inputs import config_from
from controllers.stack.rules.kinds import PLAN, UP
from controllers.stack.rules.ownership import identity
from controllers.stack.rules.run.starting import plan_salt
from controllers.stack.rules.status import plan
from controllers.stack.rules.status.ownership import as_claim
from controllers.stack.rules.workspace import omissions
from fileserver.errors import InvalidProgram
from fileserver.programs import Program
from fileserver.render import render
from kube.objects import Json, ObjectKey


def approval_rule_for(stack: Stack) -> str:
    """Return which plans will need approval after the merge. A plan's id depends on that."""
    return "Never" if stack.spec.preview else plan.rule_for(stack, UP, Inputs())


def revision_of(preview: StackPreview) -> str:
    """Return the revision to plan. A name keeps the commit that it first meant."""
    return (preview.is_observed and preview.status.commit) or preview.revision


def refs_to_ask_for(git: GitRef, revision: str) -> set[str]:
    return {ref for ref in (git.ref, revision) if is_ref_name(ref) and not is_commit(ref)}


def source_in_git(
    stack: Stack, git: GitRef, revision: str, commits: Mapping[str, str]
) -> Source | Failure:
    """Return the revision, as merged into the branch that the Stack follows, if it follows one."""
    url = git.repository.url
    commit = revision.lower()
    if not is_commit(revision):
        name = first_match(revision, [ref for ref in commits if ref.startswith(OWN_REFS)])
        if name is None:
            return Failure(Reason.SOURCE_UNAVAILABLE, explain_missing(revision, url))
        commit = commits[name]
    if git.is_pinned:
        return Source(str(url), "", commit, GIT)
    followed = stack.status.followed_ref or first_match(git.ref, commits) or ""
    if followed not in commits:
        return Failure(Reason.SOURCE_UNAVAILABLE, explain_missing(git.ref, url))
    base = None if followed.startswith("refs/tags/") else commits[followed]
    return Source(str(url), "", commit, GIT, merge_into=base)


def source_of_program(preview: StackPreview, name: str, stored: Program | None) -> Source | Failure:
    """Return the artifact that the Program would have, if this were its next edit."""
    try:
        artifact = render(name, orjson.loads(preview.program_json))
    except InvalidProgram as invalid:
        return Failure(Reason.SOURCE_UNAVAILABLE, f"the edited Program is invalid: {invalid}")
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
        # No schema has checked this body, as it does a Program's.
        return Failure(Reason.SOURCE_UNAVAILABLE, "the edited Program is malformed: lint it")
    generation = stored.generation + 1 if stored else 1
    revision = f"{generation}@sha256:{artifact.content_digest}"
    return Source("", f"sha256:{artifact.digest}", revision, content=artifact.tarball)


def request_for(
    stack: Stack, stacks: Mapping[ObjectKey, Stack], preview: StackPreview, name: str
) -> RunRequest:
    """Return the request without its source, which takes a call to the git host to find."""
    return RunRequest(
        kind=PLAN,
        inputs=Inputs(
            generation=stack.spec_version.generation,
            outputs_digest=config_from.digest_for(stack, stacks),
        ),
        source=Source("", "", ""),
        origin=origin_of_previews(stack),
        spec=config_from.spec_with_outputs(stack, stacks),
        name=name,
        why=f"the StackPreview {preview.key.name} asks for it",
        approval=approval_rule_for(stack),
    )


def selection_after(
    stack: Stack, load: LoadProject, loaded: ProjectLoaded, manifest: Json, settings: PodSettings
) -> SelectStack | Failure:
    """Select the Stack's own Pulumi stack, unless the update would be refused before that."""
    if incomplete := omissions.refusal_for(loaded.omissions):
        return incomplete
    if loaded.backend_is_transient:
        return identity.ephemeral_backend(loaded)
    own = as_claim(stack.status.identity)
    found = identity.found_in(loaded, load.request, claim_under(manifest, loaded.state_folder), own)
    return identity.change_from(own, found) or SelectStack(
        agent=load.agent,
        request=load.request,
        started_at=load.started_at,
        identity=found,
        program_is_empty=loaded.program_is_empty,
        create=False,
        owner=Owner(str(stack.key), stack.uid, settings.installation),
        paths=loaded.paths,
        git_tree=loaded.git_tree,
    )


def start_of(
    stack: Stack, request: RunRequest, selection: SelectStack, settings: PodSettings
) -> StartRun:
    """Start the plan with the salt that the Stack's own plan will have after the merge."""
    return StartRun(
        agent=selection.agent,
        run_name=request.name,
        request=request,
        dead_lock_holders="",
        owner=selection.owner,
        plan_salt=plan_salt(stack, request, selection, settings.plan_key),
        policy_packs=(*settings.policy_packs, *(request.spec.policy_packs or ())),
        deployed_commit=deployed.deployed_commit(stack.status) or "",
        secret_places=stack.status.secret_places or (),
    )


def needs_approval(request: RunRequest, report: RunReport) -> bool:
    details = report.details
    return diffs.needs_approval(
        request.approval,
        steps=sum(details.counts.values()),
        destructive_steps=details.destructive_steps,
    )


def failure_in(report: RunReport) -> Failure | None:
    if report.failure or report.plan_id:
        return report.failure
    return Failure(Reason.UPDATE_FAILED, "the agent gave the plan no id")


def explained(stack: Stack, failure: Failure) -> Failure:
    """Replace advice that is meant for the Stack's own runs."""
    credentials = stack.spec.previews and stack.spec.previews.credentials
    for own, other in credentials.secrets if credentials else ():
        folder, _, key = failure.missing_path.rpartition("/")
        if folder == Reference("secret", own).path:
            message = f"the Secret {other}, which a preview gets in place of {own}, lacks the key"
            return Failure(failure.reason, f"{message} {key}, or does not exist")
    if failure.reason is not Reason.STACK_NOT_FOUND:
        return failure
    return Failure(
        failure.reason,
        "the Pulumi stack does not exist, and a preview creates none. The Stack's first plan or"
        " update does",
    )
