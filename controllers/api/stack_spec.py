"""A Stack's spec. The names are pulumi-kubernetes-operator's, so that its manifests apply."""

from typing import Any, Literal

from pydantic import Field

from kube.objects import Json
from kube.schema import Int64, OpenModel, optional


def unsupported(alternative: str) -> Any:
    """A field that the schema accepts, and that stalls the Stack when it is set."""
    return optional(f"Not supported: {alternative}.")


_USE_FLUX = "use fluxSource with a Flux GitRepository"
_USE_A_SOURCE = "use programRef or fluxSource"
_NO_SUCH_OBJECTS = "there are no Workspace or Update objects, so remove it"


class Named(OpenModel):
    """An object in the Stack's namespace."""

    name: str = Field(description="Its name.")


class SecretKey(Named):
    """One key of a Secret."""

    key: str = Field(description="The key.")
    namespace: str | None = optional("If given, it must be the Stack's own.")


class LiteralValue(OpenModel):
    """A value written in the Stack."""

    value: str = Field(description="The text.")


class ResourceRef(OpenModel):
    """Where a value comes from."""

    type: str = Field(description="Secret or Literal.")
    secret: SecretKey | None = None
    literal: LiteralValue | None = None
    env: Any = unsupported("use a Secret or a Literal")
    filesystem: Any = unsupported("use a Secret or a Literal")


class ConfigMapKey(Named):
    """One key of a ConfigMap."""

    key: str = Field(description="The key.")
    is_json: bool | None = optional("Its text is JSON, for a structured value.", alias="json")


class SourceRef(Named):
    """Any object that has status.artifact."""

    api_version: str = Field(description="Its group and version. Another served version will do.")
    kind: str = Field(description="Its kind.")


class FluxSource(OpenModel):
    """Deploy a Flux source's artifact."""

    source_ref: SourceRef
    dir: str | None = optional("The folder within it that holds Pulumi.yaml.")


class Requirement(OpenModel):
    """What more a prerequisite must meet."""

    succeeded_within_duration: str | None = optional("If its success is older, it is run again.")


class Prerequisite(Named):
    """A Stack that must be ready before this one runs, and is destroyed after it."""

    requirement: Requirement | None = None


class Metadata(OpenModel):
    """For the pod."""

    labels: dict[str, str] | None = optional("Labels to add.")
    annotations: dict[str, str] | None = optional("Annotations to add.")


class PodTemplate(OpenModel):
    """Merged over the pod. Lists of containers, volumes and variables merge by name."""

    metadata: Metadata | None = None
    spec: Json | None = optional("Part of a PodSpec. The main container is named pulumi.")


class WorkspaceSpec(OpenModel):
    """The pod that Pulumi runs in."""

    service_account_name: str | None = optional("Overrides the Stack's.")
    security_profile: Literal["restricted", "baseline"] | None = optional("Default: restricted.")
    image: str | None = optional(
        "An image with Pulumi and the project's runtime. Default: flumi's own."
    )
    image_pull_policy: str | None = optional("For that image.")
    env: list[Json] | None = optional("Variables, as in a container.")
    env_from: list[Json] | None = optional("Sources of variables, as in a container.")
    resources: Json | None = optional("Requests and limits, as in a container.")
    pod_template: PodTemplate | None = None
    pulumi_log_level: int | None = optional("Pulumi's verbosity.", ge=0, le=11)
    service_template: Any = unsupported("a workspace has no Service, so remove it")
    git: Any = unsupported(_USE_FLUX)
    flux: Any = unsupported(_USE_A_SOURCE)
    local: Any = unsupported(_USE_A_SOURCE)
    project_info: Any = unsupported(_USE_A_SOURCE)
    stacks: Any = unsupported("use stack, config and secretsRef")


class WorkspaceTemplate(OpenModel):
    """Changes to the workspace pod."""

    metadata: Metadata | None = None
    spec: WorkspaceSpec | None = None


class RunOptions(OpenModel):
    """The `pulumi` flags of the same names."""

    message: str | None = optional("For the stack's history. Default: why the run started.")
    parallel: int | None = optional("Resources to work on at once.", ge=0, le=2**31 - 1)
    replace: list[str] | None = optional("URNs to replace, in an update or preview.")
    target: list[str] | None = optional("Overrides targets.")
    target_dependents: bool | None = optional("Overrides targetDependents.")
    expect_no_changes: bool | None = optional("Fail an update or preview that has changes.")
    refresh: bool | None = optional("Overrides refresh, and applies to a destroy too.")
    continue_on_error: bool | None = optional("In an update or destroy, do all that can be done.")
    remove: bool | None = optional("After a destroy, delete the stack from the backend.")
    run_program: bool | None = optional("Overrides runProgram.")
    type: Any = unsupported("use preview, refresh or destroyOnFinalize")
    stack_name: Any = unsupported("use stack")
    workspace_name: Any = unsupported(_NO_SUCH_OBJECTS)
    ttl_after_completed: Any = unsupported(_NO_SUCH_OBJECTS)


class UpdateTemplate(OpenModel):
    """Options for each run."""

    metadata: Any = unsupported(_NO_SUCH_OBJECTS)
    spec: RunOptions | None = None


class StackSpec(OpenModel):
    """What to deploy, where its state is, and how."""

    stack: str = Field(min_length=1, description="The Pulumi stack's name.")
    backend: str | None = optional("The state backend's URL. Default: the project's.")
    program_ref: Named | None = optional("The Program to deploy.")
    flux_source: FluxSource | None = None

    env_refs: dict[str, ResourceRef] | None = optional("Variables for Pulumi, by name.")
    envs: list[str] | None = optional("ConfigMaps whose keys become variables.")
    env_secrets: list[str] | None = optional("Secrets whose keys become variables.")
    access_token_secret: str | None = optional("A Secret whose accessToken is Pulumi Cloud's.")
    config: Json | None = optional("Plain configuration: any value, by key.")
    config_ref: dict[str, ConfigMapKey] | None = optional("Plain configuration from ConfigMaps.")
    secrets: dict[str, str] | None = optional("Secret configuration in clear. Prefer secretsRef.")
    secrets_ref: dict[str, ResourceRef] | None = optional("Secret configuration.")
    secrets_provider: str | None = optional("For a stack that is created.")
    environment: list[str] | None = optional("ESC environments to import.")
    use_local_stack_only: bool | None = optional("Never create the stack.")

    targets: list[str] | None = optional("Limit updates and previews to these URNs.")
    target_dependents: bool | None = optional("Include the targets' dependents.")
    refresh: bool | None = optional("Refresh as part of each update or preview.")
    preview: bool | None = optional("Only preview. Such a Stack never destroys.")
    prerequisites: list[Prerequisite] | None = optional("Stacks that must be ready first.")
    continue_resync_on_commit_match: bool | None = optional("Run again periodically.")
    resync_frequency_seconds: Int64 | None = optional("That period; at least 60, the default.")
    retry_max_backoff_duration_seconds: Int64 | None = optional("Longest wait. Default: a day.")
    retry_on_update_conflict: bool | None = optional("Conflicts are always retried.")
    destroy_on_finalize: bool | None = optional("Destroy the resources when the Stack is deleted.")
    run_program: bool | None = optional("Run the program during that destroy.")
    suspend: bool | None = optional("Start no run, not even a destroy.")
    timeout: str | None = optional("Interrupt a run after this long, such as 30m. Default: never.")
    allow_empty: bool | None = optional("Let a program with no resources delete those there are.")
    write_outputs_to_secret: Named | None = optional("A Secret to create for all the outputs.")

    service_account_name: str | None = optional("The pod's service account. Default: default.")
    workspace_reclaim_policy: Literal["Retain", "Delete"] | None = optional(
        "Retain keeps an idle pod, Delete removes it after a success. Default: keep it a while."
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
