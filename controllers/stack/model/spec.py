"""A Stack's spec in the form that the rules read."""

from dataclasses import dataclass
from typing import NamedTuple

import orjson

from controllers.api.stack_spec import StackSpec
from controllers.stack.model.origin import Origin
from controllers.stack.model.previews import PreviewSettings
from controllers.stack.model.windows import Window
from kube.objects import ObjectKey

SECRET = "Secret"
CONFIG_MAP = "ConfigMap"

MAX_CONFIG_DEPTH = 30  # Protobuf reads at most 100 nested messages, and a level takes three.

_MAX_OBJECT_BYTES = 1536 * 2**10  # This is etcd's default limit.
_STATUS_BYTES_WITHOUT_OUTPUTS = 64 * 2**10
MAX_STACK_BYTES = _MAX_OBJECT_BYTES - _STATUS_BYTES_WITHOUT_OUTPUTS
"""The room that a Stack's spec, metadata and outputs share."""


class Config(NamedTuple):
    """A Secret or a ConfigMap in the Stack's namespace."""

    kind: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}"


class OutputUse(NamedTuple):
    """One entry of configFrom."""

    key: str
    stack: str
    output: str


class PrerequisiteUse(NamedTuple):
    """One entry of prerequisites."""

    stack: str
    succeeded_within: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class ResolvedSpec:
    """What the spec asks for, with defaults and overrides applied.

    Even an invalid spec has these values. A field that cannot be read counts as unset.
    """

    problem: str
    """Why the spec is invalid, or "" if it is valid."""
    stack_name: str
    backend: str
    origin: Origin
    paths: tuple[str, ...] | None
    preview: bool
    suspend: bool
    approval: str
    windows: tuple[Window, ...]
    previews: PreviewSettings | None
    """This is None if the Stack allows no previews."""
    has_policy_packs: bool
    destroy_on_finalize: bool
    always_runs_program: bool
    has_targets: bool
    has_run_targets: bool
    """updateTemplate.spec.target limits every run to some resources."""
    removes_stack: bool
    """A destroy also removes the Pulumi stack from its backend."""
    may_create_stack: bool
    allow_empty: bool
    repeat_unfinished_creates: bool
    names_image: bool
    timeout: str
    timeout_seconds: float | None
    longest_backoff: int | None
    resync_seconds: int | None
    """The time between runs whose inputs are the same, if there are to be any."""
    drift_seconds: float | None
    """The time between drift checks, if there are to be any."""
    corrects_drift: bool
    outputs_secret: str
    reclaim_policy: str
    prerequisites: tuple[PrerequisiteUse, ...]
    outputs_used: tuple[OutputUse, ...]
    stacks_needed: tuple[ObjectKey, ...]
    """The prerequisites, and the Stacks whose outputs the spec uses."""
    configs_used: tuple[Config, ...]
    json: bytes
    """The spec as it is stored. This is empty if the spec is nested too deeply to encode."""
    digest: str
    """A hash of the spec without `suspend`, `windows` and `pullRequests`, which change no run."""
    size: int
    """The bytes of the spec and the metadata. The API server drops managedFields to make room."""

    def all_fields(self) -> StackSpec:
        """Return every field of a valid spec, as a pod and its agent need them.

        They are built anew each time, since they take far more memory than the JSON.
        """
        return StackSpec.model_validate(orjson.loads(self.json))
