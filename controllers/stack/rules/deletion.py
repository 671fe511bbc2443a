"""Whether the deletion of a Stack owes a destroy, and with what."""

import time

from agent.redaction import MASK
from controllers.api.stack_spec import StackSpec
from controllers.stack.outcomes import Stalled, in_progress
from controllers.stack.record import STACKS, Stack
from controllers.stack.rules import identity
from kube.client import Client
from kube.discovery import describe
from kube.errors import Forbidden
from kube.objects import Json, ObjectKey, Resource

CRDS = Resource(
    "apiextensions.k8s.io", "v1", "customresourcedefinitions", "CustomResourceDefinition"
)

_DISCOVERY_LAG_SECONDS = 3


class CrdIsBeingDeleted(Exception):
    """The Stack is going because flumi is being uninstalled, which must destroy nothing."""


def owes_destroy(stack: Stack, status: Json) -> bool:
    spec, last = stack.raw_spec(), status.get("lastUpdate", {})
    if stack.spec_json and (not spec.get("destroyOnFinalize") or spec.get("preview")):
        return False
    if (last.get("type"), last.get("state")) == ("destroy", "succeeded"):
        return False
    return bool(identity.claim_in(status) or status.get("inherited"))


def as_recorded(spec: StackSpec, status: Json) -> StackSpec:
    """The spec for a destroy: of the stack that was deployed, whatever the spec says by now."""
    changes: Json = {}
    if claim := identity.claim_in(status):
        changes["stack"] = claim["stack"]
        if MASK not in claim["backend"]:  # Otherwise the spec must still lead there.
            changes["backend"] = claim["backend"]
    if not spec.destroy_runs_program:  # Their Secrets may have been deleted with the Stack.
        changes |= dict.fromkeys(("config", "config_ref", "secrets", "secrets_ref"))
        changes["flux_source"] = None if recorded_project(status) else spec.flux_source
    return spec.model_copy(update=changes)


def recorded_project(status: Json) -> Json | None:
    if claim := identity.claim_in(status):
        return {"name": claim["project"], "runtime": claim["runtime"]}
    project: Json | None = status.get("projectInfo")
    return project


def check_garbage_collector_is_done(stack: Stack) -> None:
    if "foregroundDeletion" in stack.finalizers:  # It would delete the pod that we start.
        raise in_progress("waiting for the garbage collector")


async def check_crd_stays(client: Client, stack: Stack) -> None:
    try:
        crd = await client.get(CRDS, ObjectKey("", str(STACKS)))
        going = "deletionTimestamp" in crd["metadata"]
    except Forbidden:
        # Discovery tells anyone, a moment later: a CRD that is going offers no "create".
        if (left := (stack.deleted_at or 0) + _DISCOVERY_LAG_SECONDS - time.time()) > 0:
            raise in_progress("making sure that the CRD is not being deleted", left) from None
        entry = await describe(client, STACKS.group, STACKS.version, STACKS.kind)
        going = not entry or "create" not in entry["verbs"]
    if going:
        raise CrdIsBeingDeleted


def needing_source(stalled: Stalled) -> Stalled:
    advice = "Restore the source, or turn off runProgram or destroyOnFinalize"
    message = (
        f"this destroy runs the program and so needs its source, but {stalled.message}. {advice}"
    )
    return Stalled(stalled.reason, message, recheck=stalled.recheck)
