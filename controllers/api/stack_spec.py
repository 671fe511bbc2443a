"""A Stack's spec. Its field names match pulumi-kubernetes-operator's, so the same manifests work.

Class docstrings and field descriptions become the text of `kubectl explain`.
"""

from typing import Any, Literal

from pydantic import Field

from kube.objects import Json
from kube.schema import Int64, OpenModel, optional


def unsupported(alternative: str) -> Any:
    """A field that the schema accepts, and that stalls the Stack when it is set."""
    return optional(f"Not supported: {alternative}.")


def ignored() -> Any:
    """A field that only describes one of pulumi-kubernetes-operator's own objects."""
    return optional("Has no effect, because flumi has no Workspace, Update or Service for a Stack.")


_USE_FLUX = "use fluxSource with a Flux GitRepository"
_USE_A_SOURCE = "use programRef or fluxSource"


class Named(OpenModel):
    """A reference to an object in the Stack's namespace."""

    name: str = Field(description="Name of the referenced object, in the Stack's namespace.")


class SecretKey(Named):
    """The Secret key that holds the value. Set this when type is Secret."""

    name: str = Field(description="Name of the Secret, in the Stack's namespace.")
    key: str = Field(description="Key in the Secret that holds the value.")
    namespace: str | None = optional(
        "Namespace of the Secret. It must be the Stack's own namespace, which is the default."
    )


class LiteralValue(OpenModel):
    """The value, written in the Stack itself. Set this when type is Literal."""

    value: str = Field(
        description="The value, as plain text. Anyone who can read the Stack can read it."
    )


class ResourceRef(OpenModel):
    """A value that comes from a Secret, or is written in the Stack as a literal."""

    type: str = Field(description="Where the value comes from: Secret or Literal.")
    secret: SecretKey | None = None
    literal: LiteralValue | None = None
    env: Any = unsupported("use a Secret or a Literal")
    filesystem: Any = unsupported("use a Secret or a Literal")


class ConfigMapKey(Named):
    """The ConfigMap key that holds a configuration value."""

    name: str = Field(description="Name of the ConfigMap, in the Stack's namespace.")
    key: str = Field(description="Key in the ConfigMap that holds the value.")
    is_json: bool | None = optional(
        "Parse the ConfigMap's value as JSON, to get a structured value. Default: false.",
        alias="json",
    )


class SourceRef(Named):
    """The source object to deploy from. It can be of any kind that has status.artifact."""

    name: str = Field(description="Name of the source, in the Stack's namespace.")
    api_version: str = Field(
        description="API group and version of the source, such as source.toolkit.fluxcd.io/v1. If"
        " the API server does not serve that version, another version is used."
    )
    kind: str = Field(description="Kind of the source, such as GitRepository.")


class FluxSource(OpenModel):
    """A Flux source whose artifact is deployed. Set exactly one of fluxSource and programRef."""

    source_ref: SourceRef
    dir: str | None = optional(
        "Folder in the source's artifact that contains Pulumi.yaml. Default: the top folder."
    )


class Requirement(OpenModel):
    """A condition that the prerequisite Stack must meet besides being ready. Default: none."""

    succeeded_within_duration: str | None = optional(
        "Maximum age of the prerequisite's last successful run, such as 1h. If that run is older,"
        " the prerequisite is asked to run again first. Default: no maximum."
    )


class Prerequisite(Named):
    """Another Stack that must be ready before this Stack runs.

    If both are deleted together, this Stack is destroyed first.
    """

    name: str = Field(description="Name of the prerequisite Stack, in this Stack's namespace.")
    requirement: Requirement | None = None


class Metadata(OpenModel):
    """Labels and annotations to add to the workspace pod."""

    labels: dict[str, str] | None = optional("Labels to add to the workspace pod.")
    annotations: dict[str, str] | None = optional("Annotations to add to the workspace pod.")


class PodTemplate(OpenModel):
    """A partial pod that is merged over the workspace pod.

    Containers, volumes and environment variables are merged by name.
    """

    metadata: Metadata | None = None
    spec: Json | None = optional(
        "A partial PodSpec to merge over the workspace pod's spec. The main container is named"
        " pulumi."
    )


class WorkspaceSpec(OpenModel):
    """Settings for the workspace pod, in which Pulumi runs."""

    service_account_name: str | None = optional(
        "Service account of the workspace pod. Default: the Stack's spec.serviceAccountName."
    )
    security_profile: Literal["restricted", "baseline"] | None = optional(
        "Pod Security profile that the workspace pod meets. With restricted, the pod runs as user"
        " 1000. Default: restricted."
    )
    image: str | None = optional(
        "Image of the pulumi container. It must contain Pulumi and the project's runtime."
        " Default: flumi's own image, which has the YAML and Python runtimes."
    )
    image_pull_policy: str | None = optional(
        "Pull policy of the pulumi container's image. Default: Kubernetes' default if image is"
        " set, or else the manager's --agent-image-pull-policy."
    )
    env: list[Json] | None = optional(
        "Environment variables for the pulumi container, in the format of a container's env."
    )
    env_from: list[Json] | None = optional(
        "Sources of environment variables for the pulumi container, in the format of a"
        " container's envFrom."
    )
    resources: Json | None = optional(
        "Resource requests and limits of the pulumi container. Default: requests of 100m CPU and"
        " 128Mi memory. These default requests are dropped if you set limits."
    )
    pod_template: PodTemplate | None = None
    pulumi_log_level: int | None = optional(
        "Verbosity of Pulumi's log, from 0 to 11. From level 9, Pulumi logs secrets. Default: 0.",
        ge=0,
        le=11,
    )
    service_template: Any = ignored()
    git: Any = unsupported(_USE_FLUX)
    flux: Any = unsupported(_USE_A_SOURCE)
    local: Any = unsupported(_USE_A_SOURCE)
    project_info: Any = unsupported(_USE_A_SOURCE)
    stacks: Any = unsupported("use spec.stack, spec.config and spec.secretsRef")


class WorkspaceMetadata(Metadata):
    """Labels and annotations to add to the workspace pod. The other fields have no effect."""

    name: Any = ignored()
    generate_name: Any = ignored()
    namespace: Any = ignored()
    uid: Any = ignored()
    resource_version: Any = ignored()
    generation: Any = ignored()
    creation_timestamp: Any = ignored()
    deletion_timestamp: Any = ignored()
    deletion_grace_period_seconds: Any = ignored()
    finalizers: Any = ignored()
    owner_references: Any = ignored()


class WorkspaceTemplate(OpenModel):
    """Customizes the workspace pod, in which Pulumi runs for this Stack."""

    metadata: WorkspaceMetadata | None = None
    spec: WorkspaceSpec | None = None
    api_version: Any = ignored()
    kind: Any = ignored()
    status: Any = ignored()


class RunOptions(OpenModel):
    """Options for each Pulumi run. They match the `pulumi` flags of the same names."""

    message: str | None = optional(
        "Message to record in the Pulumi stack's history. Default: the reason why the run started."
    )
    parallel: int | None = optional(
        "Number of resource operations that Pulumi may run at once. Default: Pulumi's default.",
        ge=0,
        le=2**31 - 1,
    )
    replace: list[str] | None = optional(
        "URNs of resources to replace in an update or preview. Default: none."
    )
    target: list[str] | None = optional(
        "URNs of the only resources to update or preview. Default: the Stack's spec.targets."
    )
    target_dependents: bool | None = optional(
        "Also update or preview the resources that depend on the targets. Default: the Stack's"
        " spec.targetDependents."
    )
    expect_no_changes: bool | None = optional(
        "Fail an update or preview if it has any changes. Default: false."
    )
    refresh: bool | None = optional(
        "Refresh the stack's state as part of each update, preview and destroy. Default: the"
        " Stack's spec.refresh for an update or preview, and false for a destroy."
    )
    continue_on_error: bool | None = optional(
        "Continue an update or destroy with the other resources after one fails. Default: false."
    )
    remove: bool | None = optional(
        "After a destroy, also delete the Pulumi stack from the backend. Default: false."
    )
    run_program: bool | None = optional(
        "Run the Pulumi program during a destroy. Default: the Stack's spec.runProgram."
    )
    type: Any = unsupported("use spec.preview, spec.refresh or spec.destroyOnFinalize")
    stack_name: Any = unsupported("use spec.stack")
    workspace_name: Any = unsupported("a Stack runs only in its own workspace pod")
    ttl_after_completed: Any = ignored()


class UpdateTemplate(OpenModel):
    """Options for each Pulumi update, preview or destroy of this Stack."""

    spec: RunOptions | None = None
    api_version: Any = ignored()
    kind: Any = ignored()
    metadata: Any = ignored()
    status: Any = ignored()


class StackSpec(OpenModel):
    """The program to deploy, the Pulumi stack to deploy it to, and how to run Pulumi."""

    stack: str = Field(
        min_length=1, description="Name of the Pulumi stack, as NAME, ORG/NAME or ORG/PROJECT/NAME."
    )
    backend: str | None = optional(
        "URL of the Pulumi state backend, such as s3://my-state. Default: PULUMI_BACKEND_URL in"
        " the workspace pod, or else the backend in Pulumi.yaml, or else Pulumi's default backend."
    )
    program_ref: Named | None = optional(
        "The Program to deploy. Set exactly one of programRef and fluxSource."
    )
    flux_source: FluxSource | None = None

    env_refs: dict[str, ResourceRef] | None = optional(
        "Environment variables for Pulumi. Each key is a variable's name, and its value comes"
        " from a Secret or a literal."
    )
    envs: list[str] | None = optional(
        "Names of ConfigMaps whose keys become environment variables for Pulumi."
    )
    env_secrets: list[str] | None = optional(
        "Names of Secrets whose keys become environment variables for Pulumi."
    )
    access_token_secret: str | None = optional(
        "Name of a Secret that has a Pulumi Cloud access token in its key accessToken."
    )
    config: Json | None = optional(
        "Pulumi configuration that is not secret. A value can be of any type, including an object"
        " or a list."
    )
    config_ref: dict[str, ConfigMapKey] | None = optional(
        "Pulumi configuration that is not secret, read from ConfigMaps. For the same key, it"
        " overrides config."
    )
    secrets: dict[str, str] | None = optional(
        "Secret Pulumi configuration, as plain text that anyone who can read the Stack can see."
        " Prefer secretsRef. For the same key, it overrides config and configRef."
    )
    secrets_ref: dict[str, ResourceRef] | None = optional(
        "Secret Pulumi configuration, read from Secrets or literals. For the same key, it"
        " overrides config, configRef and secrets."
    )
    secrets_provider: str | None = optional(
        "Secrets provider to use when flumi creates the Pulumi stack. An existing stack keeps its"
        " provider. If that is Pulumi Cloud's own and this field names another, the Stack stalls."
        " Default: the one in the stack's settings file, or else Pulumi's default."
    )
    environment: list[str] | None = optional(
        "Names of Pulumi ESC environments to import into the stack's configuration."
    )
    use_local_stack_only: bool | None = optional(
        "Do not create the Pulumi stack. The Stack stalls if the Pulumi stack does not exist in"
        " the backend. Default: false."
    )

    targets: list[str] | None = optional(
        "URNs of the only resources to update or preview. A destroy ignores this field. Default:"
        " all resources."
    )
    target_dependents: bool | None = optional(
        "Also update or preview the resources that depend on the targets. Default: false."
    )
    refresh: bool | None = optional(
        "Refresh the stack's state as part of each update or preview. Default: false."
    )
    preview: bool | None = optional(
        "Run previews instead of updates. A preview-only Stack never destroys resources, even"
        " with destroyOnFinalize. Default: false."
    )
    prerequisites: list[Prerequisite] | None = optional(
        "Other Stacks, in the same namespace, that must be ready before this Stack runs."
    )
    continue_resync_on_commit_match: bool | None = optional(
        "Run again every resyncFrequencySeconds, even if the Stack and its source have not"
        " changed. Default: false."
    )
    resync_frequency_seconds: Int64 | None = optional(
        "Seconds between periodic runs, if continueResyncOnCommitMatch is true. A value below 60"
        " is treated as 60. Default: 60."
    )
    retry_max_backoff_duration_seconds: Int64 | None = optional(
        "Longest delay before a failed run is retried, in seconds. Default: 86400 (one day)."
    )
    retry_on_update_conflict: bool | None = optional(
        "Has no effect. A run that finds the Pulumi stack locked is always retried."
    )
    destroy_on_finalize: bool | None = optional(
        "Destroy the Pulumi stack's resources when this Stack is deleted. Default: false."
    )
    run_program: bool | None = optional(
        "Run the Pulumi program during the destroy that destroyOnFinalize starts. The destroy"
        " then needs the source and the configuration. Default: false."
    )
    suspend: bool | None = optional(
        "Start no new run, not even a destroy. A run that is in progress continues. Default: false."
    )
    timeout: str | None = optional(
        "Interrupt a run that lasts longer than this duration, such as 30m. The minimum is 1s."
        " Default: no time limit."
    )
    allow_empty: bool | None = optional(
        "Deploy a YAML program that has no resources, even though this deletes all the stack's"
        " existing resources. Default: false."
    )
    write_outputs_to_secret: Named | None = optional(
        "A Secret that flumi creates and fills with all the stack's outputs, including secret"
        " ones. The manager needs the role flumi-output-secrets in this namespace. Default: no"
        " Secret is written."
    )

    service_account_name: str | None = optional(
        "Service account of the workspace pod. Default: the account named default."
    )
    workspace_reclaim_policy: Literal["Retain", "Delete"] | None = optional(
        "What happens to the workspace pod when it is idle. Retain keeps it, unless another Stack"
        " is waiting for a pod. Delete removes it after each successful run. Default: remove it"
        " after the manager's --workspace-idle-timeout."
    )
    workspace_template: WorkspaceTemplate | None = None
    update_template: UpdateTemplate | None = None

    project_repo: Any = unsupported(_USE_FLUX)
    repo_dir: Any = unsupported("use fluxSource.dir")
    branch: Any = unsupported(_USE_FLUX)
    commit: Any = unsupported(_USE_FLUX)
    shallow: Any = unsupported(_USE_FLUX)
    git_auth: Any = unsupported(_USE_FLUX)
    git_auth_secret: Any = unsupported(_USE_FLUX)
    expect_no_refresh_changes: Any = unsupported("use updateTemplate.spec.expectNoChanges")

    @property
    def workspace(self) -> WorkspaceSpec:
        template = self.workspace_template
        return (template and template.spec) or WorkspaceSpec()

    @property
    def run_options(self) -> RunOptions:
        return (self.update_template and self.update_template.spec) or RunOptions()

    @property
    def destroy_runs_program(self) -> bool:
        override = self.run_options.run_program
        return bool(self.run_program if override is None else override)
