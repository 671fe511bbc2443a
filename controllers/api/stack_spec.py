"""A Stack's spec. Its field names match pulumi-kubernetes-operator's, so the same manifests work.

Class docstrings and field descriptions become the text of `kubectl explain`.
"""

from typing import Literal

from pydantic import Field

from controllers.api.pull_requests import PullRequests
from controllers.api.references import (
    ConfigMapKey,
    Named,
    ResourceRef,
    SecretConfigRef,
    StackOutput,
)
from controllers.api.sources import FluxSource, GitAuth
from controllers.api.update_template import RunOptions, UpdateTemplate
from controllers.api.windows import WindowSpec
from controllers.api.workspace_template import WorkspaceSpec, WorkspaceStack, WorkspaceTemplate
from kube.objects import Json
from kube.schema import Int64, OpenModel, optional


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


class DriftDetection(OpenModel):
    """Checks at an interval whether the real resources differ from Pulumi's state."""

    interval: str = Field(description="Time between checks, such as 1h. The minimum is 1m.")
    correct: bool | None = optional(
        "Run an update with a refresh when a check finds drift. spec.approval applies to it."
        " Default: false."
    )


class DownloadCache(OpenModel):
    """Keeps the packages and plugins that an install downloads, for later pods. Default: off."""

    claim_name: str = Field(
        description="Name of a PersistentVolumeClaim, in the Stack's namespace, to keep them on."
    )
    max_size: str | None = optional(
        "Most space to use on that volume, such as 10Gi. The least recently used downloads are"
        " removed first. Default: 5Gi."
    )


class PolicyPack(OpenModel):
    """A policy pack that checks each update and preview. A mandatory violation stops the update."""

    path: str = Field(
        min_length=1,
        description="Folder with the pack's PulumiPolicy.yaml. A relative path starts at the"
        " project's folder in the source, and an absolute one is in the pod's image.",
    )
    config: Json | None = optional(
        "The pack's configuration, as in a file for `pulumi up --policy-pack-config`."
    )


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
        "The Program to deploy, if the Stack has neither projectRepo nor fluxSource."
    )
    flux_source: FluxSource | None = None
    project_repo: str | None = optional(
        "URL of a git repository to deploy, over HTTPS or SSH. It takes precedence over fluxSource"
        " and programRef. Also set one of branch and commit."
    )
    branch: str | None = optional(
        "Branch or tag of projectRepo to follow, as a short name or in full, such as"
        " refs/heads/main. It is polled every resyncFrequencySeconds."
    )
    commit: str | None = optional("Full hash of the commit of projectRepo to deploy.")
    repo_dir: str | None = optional(
        "Folder in projectRepo that contains Pulumi.yaml. Default: the top folder."
    )
    shallow: bool | None = optional("Fetch the commit without its history. Default: false.")
    git_auth: GitAuth | None = None
    git_auth_secret: str | None = optional(
        "Name of a Secret with the credentials for projectRepo, in the keys sshPrivateKey,"
        " accessToken, or username and password. It takes precedence over gitAuth."
    )
    paths: list[str] | None = optional(
        "Files that the project depends on besides its own folder, as patterns like those in a"
        " .gitignore at the top of the source. A revision that changes none of them does not run"
        " Pulumi. An empty list means the project's folder alone. Default: every revision runs."
    )

    unread_paths: list[str] | None = optional(
        "Files that the program does not read, as patterns like those in paths. The Stack does not"
        " stall if flumi cannot deliver one of them, such as a submodule. Default: none."
    )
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
    secrets_ref: dict[str, SecretConfigRef] | None = optional(
        "Secret Pulumi configuration, read from Secrets or literals. For the same key, it"
        " overrides config, configRef and secrets."
    )
    config_from: dict[str, StackOutput] | None = optional(
        "Pulumi configuration from the outputs of other Stacks, which become prerequisites. A"
        " change to one of these outputs starts a run. A secret output needs writeOutputsToSecret"
        " on its Stack. For the same key, this overrides all other configuration."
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
    approval: Literal["Never", "Destructive", "Always"] | None = optional(
        "Which updates and destroys wait until a person approves their plan. Destructive means"
        " those that delete or replace a resource, or remove its protect or retainOnDelete. Always"
        " means those that change the state in any way. Default: Never."
    )
    windows: list[WindowSpec] | None = optional(
        "When an update or a destroy may start. Plans and drift checks go on, and a run that has"
        " started finishes. Default: at any time."
    )
    pull_requests: PullRequests | None = None
    policy_packs: list[PolicyPack] | None = optional(
        "Policy packs to run, besides those that the manager runs for every Stack."
    )
    drift_detection: DriftDetection | None = None
    prerequisites: list[Prerequisite] | None = optional(
        "Other Stacks, in the same namespace, that must be ready before this Stack runs."
    )
    continue_resync_on_commit_match: bool | None = optional(
        "Run again every resyncFrequencySeconds, even if the Stack and its source have not"
        " changed. Default: false."
    )
    resync_frequency_seconds: Int64 | None = optional(
        "Seconds between polls of a git branch, and between periodic runs if"
        " continueResyncOnCommitMatch is true. A value below 60 is treated as 60. Default: 60."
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
        "Run the Pulumi program before each refresh, drift check and destroy, so that providers"
        " get their current settings. A destroy then needs the source and the configuration."
        " Default: false."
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
    repeat_unfinished_creates: bool | None = optional(
        "Create a resource again if a killed run has left its creation unfinished. Set this only if"
        " that cannot make a second resource, as when every resource has a fixed name. Default:"
        " false, so the Stack stalls until a person has decided."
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
    download_cache: DownloadCache | None = None
    workspace_template: WorkspaceTemplate | None = None
    update_template: UpdateTemplate | None = None

    expect_no_refresh_changes: bool | None = optional(
        "Has no effect. To fail a run that has changes, use updateTemplate.spec.expectNoChanges."
    )

    @property
    def workspace(self) -> WorkspaceSpec:
        template = self.workspace_template
        return (template and template.spec) or WorkspaceSpec()

    @property
    def template_stacks(self) -> list[WorkspaceStack]:
        """The entries of the workspace template that are about this Stack's Pulumi stack."""
        return [entry for entry in self.workspace.stacks or () if entry.name == self.stack]

    @property
    def run_options(self) -> RunOptions:
        return (self.update_template and self.update_template.spec) or RunOptions()

    @property
    def always_runs_program(self) -> bool:
        override = self.run_options.run_program
        return bool(self.run_program if override is None else override)
