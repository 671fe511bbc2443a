"""The StackPreview object, which asks for the plan of a Stack at another revision."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import Annotated

from pydantic import Field, TypeAdapter

from controllers.api.plans import Plan, Previewed
from controllers.api.stack import STACKS
from controllers.api.workspace_pods import short_hash
from kube.codec import compact_json
from kube.conditions import Conditions
from kube.objects import Json, ObjectKey, Resource, epoch_of, owner_reference
from kube.schema import Int64, Model, Timestamp, Value, about, optional

STACK_PREVIEWS = Resource("pulumi.com", "v1", "stackpreviews", "StackPreview")
AUTOMATIC = "pulumi.com/automatic"
"""This label marks a preview that the manager has created, and moves along with each push."""


class PreviewState(StrEnum):
    WAITING = "Waiting"
    RUNNING = "Running"
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"
    MERGED = "Merged"


class PreviewSpec(Model):
    """The Stack, and what to plan in place of its source. All else comes from the Stack's spec."""

    stack: str = Field(
        min_length=1, max_length=253, description="Name of the Stack, in this namespace."
    )
    revision: str | None = optional(
        "A branch, a tag or a commit's full hash in the Stack's projectRepo. It is planned as"
        " merged into the branch that the Stack follows.",
        max_length=255,
    )
    source: str | None = optional(
        "For a Stack with fluxSource: the name of another source of that kind and namespace, whose"
        " artifact is planned as it is.",
        max_length=253,
    )
    program: Json | None = optional(
        "For a Stack with programRef: the edited Program, without its apiVersion, kind and"
        " metadata."
    )
    pull_request: Int64 | None = optional(
        "Number of the pull request whose newest commit the revision is. The plan then appears in"
        " its comment, and is kept current. Default: it is planned once, and deleted after a day.",
        ge=1,
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class Merge(Value):
    """The merge of the pull request. The preview stays until the comment has the run's result."""

    commit: Annotated[str, about("The commit that the merge has put on the followed branch.")]
    time: Annotated[Timestamp, about("When the pull request was merged.")]
    outcome: Annotated[
        str | None, about("Deployed, Unchanged or Rejected, once one of them is certain.")
    ] = None
    run: Annotated[str | None, about("The StackRun that has that outcome.")] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class PreviewStatus(Value):
    """How far the preview has got, and its plan."""

    observed_generation: Annotated[
        Int64 | None, about("The preview's generation that this status describes.")
    ] = None
    conditions: Annotated[
        Conditions | None, about("The Ready condition, which is true while there is a plan.")
    ] = None
    state: Annotated[str | None, about("Waiting, Running, Succeeded, Failed or Merged.")] = None
    reason: Annotated[str | None, about("Why it has failed, as one word.")] = None
    message: Annotated[str | None, about("What it waits for, or how it has ended.")] = None
    commit: Annotated[str | None, about("The commit that spec.revision first meant.")] = None
    run: Annotated[str | None, about("The StackRun that has the steps and the log.")] = None
    previewed: Previewed | None = None
    plan: Annotated[Plan | None, about("What the update would change.")] = None
    destructive_steps: Annotated[int | None, about("How many of the steps are destructive.")] = None
    basis: Annotated[
        str | None, about("A hash of the Stack's spec, source and state that the result is for.")
    ] = None
    merge: Merge | None = None


class StackPreviewSchema(Model):
    """Asks for the plan of a Stack at another revision. It changes nothing."""

    spec: PreviewSpec
    status: PreviewStatus | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class StackPreview:
    """A StackPreview as the manager and the commands hold it."""

    key: ObjectKey
    version: int
    uid: str
    generation: int
    created_at: float
    is_automatic: bool
    stack: ObjectKey
    revision: str
    source: str
    program_json: bytes
    pull_request: int | None
    status: PreviewStatus

    @classmethod
    def from_object(cls, obj: Json) -> "StackPreview":
        metadata = obj["metadata"]
        key = ObjectKey.of(obj)
        spec = obj["spec"]
        return cls(
            key=key,
            version=int(metadata["resourceVersion"]),
            uid=metadata["uid"],
            generation=metadata["generation"],
            created_at=epoch_of(metadata["creationTimestamp"]),
            is_automatic=AUTOMATIC in (metadata.get("labels") or ()),
            stack=key._replace(name=spec["stack"]),
            revision=spec.get("revision", ""),
            source=spec.get("source", ""),
            program_json=_encoded(spec["program"]) if "program" in spec else b"",
            pull_request=spec.get("pullRequest"),
            status=_status_codec().validate_python(obj.get("status") or {}),
        )

    @property
    def is_observed(self) -> bool:
        return self.status.observed_generation == self.generation

    @property
    def has_result(self) -> bool:
        """True if the status has the plan, or the failure, for the present spec."""
        ended = (PreviewState.SUCCEEDED, PreviewState.FAILED)
        return self.is_observed and self.status.state in ended


def preview_name(stack_name: str, suffix: str) -> str:
    stem = stack_name
    if len(stem) > 40:
        stem = f"{stem[:29].rstrip('.-')}-{short_hash(stem.encode())}"
    return f"{stem}-{suffix}"


def preview_manifest(stack: ObjectKey, stack_uid: str, name: str, **spec: object) -> Json:
    """Return a StackPreview that is deleted with its Stack. Unset fields are left out."""
    return {
        "apiVersion": STACK_PREVIEWS.api_version,
        "kind": STACK_PREVIEWS.kind,
        "metadata": {
            "namespace": stack.namespace,
            "name": name,
            "ownerReferences": [owner_reference(STACKS, stack.name, stack_uid)],
        },
        "spec": {"stack": stack.name} | {field: value for field, value in spec.items() if value},
    }


def preview_status_as_json(status: PreviewStatus) -> Json:
    encoded: Json = _status_codec().dump_python(status, by_alias=True, exclude_none=True)
    return encoded


def _encoded(program: Json) -> bytes:
    try:
        return compact_json(program)
    except TypeError:  # It is nested too deeply, so it will fail as an empty Program does.
        return b"{}"


@cache
def _status_codec() -> TypeAdapter[PreviewStatus]:
    return TypeAdapter(PreviewStatus)
