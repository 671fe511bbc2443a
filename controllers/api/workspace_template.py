"""The part of a Stack's spec that customizes its workspace pod."""

from typing import Any, Literal

from pydantic import Field

from controllers.api.markers import ignored, unsupported
from controllers.api.sources import WorkspaceFlux, WorkspaceGit, WorkspaceLocal
from kube.objects import Json
from kube.schema import OpenModel, optional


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


class ValueInPod(OpenModel):
    """Where the workspace pod has a configuration value."""

    env: str | None = optional("Name of the environment variable that holds the value.")
    path: str | None = optional("Path of the file that holds the value.")
    is_json: bool | None = optional("Parse the value as JSON. Default: false.", alias="json")


class ConfigEntry(OpenModel):
    """One Pulumi configuration value."""

    key: str = Field(description="The configuration key.")
    path: bool | None = optional("Read the key as a path into a structured value. Default: false.")
    value: Any = optional("The value, of any type. Set this or valueFrom.")
    value_from: ValueInPod | None = None
    secret: bool | None = optional("Store the value as a secret. Default: false.")


class WorkspaceStack(OpenModel):
    """Settings for one Pulumi stack. The Stack's own spec is applied after them."""

    name: str = Field(description="Name of the Pulumi stack.")
    create: bool | None = optional("Let this entry choose the secrets provider. Default: false.")
    secrets_provider: str | None = optional(
        "Secrets provider for a new Pulumi stack, if create is true. Default: spec.secretsProvider."
    )
    environment: list[str] | None = optional("Names of Pulumi ESC environments to import.")
    config: list[ConfigEntry] | None = optional("Configuration values, in the order to set them.")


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
        " Default: flumi's own image for YAML and for Python with pip, and Pulumi's image for any"
        " other project."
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
        " 128Mi memory, or the manager's defaults. A resource whose limit you set gets no default."
    )
    pod_template: PodTemplate | None = None
    pulumi_log_level: int | None = optional(
        "Verbosity of Pulumi's log, from 0 to 11. From level 9, Pulumi logs secrets. Default: 0.",
        ge=0,
        le=11,
    )
    service_template: Any = ignored()
    git: WorkspaceGit | None = None
    flux: WorkspaceFlux | None = None
    local: WorkspaceLocal | None = None
    stacks: list[WorkspaceStack] | None = optional(
        "Settings for Pulumi stacks. Only an entry that has the name in spec.stack has an effect."
    )
    project_info: Any = unsupported("an empty project would delete every resource. Remove it")

    @property
    def is_restricted(self) -> bool:
        return self.security_profile != "baseline"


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
