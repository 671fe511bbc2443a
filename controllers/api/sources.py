"""The parts of a Stack's spec that say where its project comes from."""

from pydantic import Field

from controllers.api.references import Named, ResourceRef, SecretKey
from kube.schema import OpenModel, optional


class FluxSourceRef(Named):
    """The source object to deploy from. It can be of any kind that has status.artifact."""

    name: str = Field(description="Name of the source.")
    namespace: str | None = optional(
        "Namespace of the source. A namespace other than the Stack's needs the manager's flag"
        " --allow-cross-namespace-sources. Default: the Stack's."
    )
    api_version: str = Field(
        description="API group and version of the source, such as source.toolkit.fluxcd.io/v1. If"
        " the API server does not serve that version, another version is used."
    )
    kind: str = Field(description="Kind of the source, such as GitRepository.")


class FluxSource(OpenModel):
    """A Flux source whose artifact is deployed. It takes precedence over programRef."""

    source_ref: FluxSourceRef
    dir: str | None = optional(
        "Folder in the source's artifact that contains Pulumi.yaml. Default: the top folder."
    )


class SshAuth(OpenModel):
    """An SSH key. Its Secret may also hold the host's public keys, in the key known_hosts."""

    ssh_private_key: ResourceRef = Field(description="The private key, from a Secret.")
    password: ResourceRef | None = optional("The key's passphrase, from a Secret. Default: none.")


class BasicAuth(OpenModel):
    """A user name and a password for an HTTPS URL."""

    user_name: ResourceRef = Field(description="The user name, from a Secret.")
    password: ResourceRef = Field(description="The password, from a Secret.")


class GitHubApp(OpenModel):
    """A GitHub App, whose key is traded for a token of one of its installations."""

    app_id: ResourceRef = Field(description="The app's ID, from a Secret.", alias="appID")
    installation_id: ResourceRef = Field(
        description="The ID of the app's installation, from a Secret.", alias="installationID"
    )
    private_key: ResourceRef = Field(description="The app's private key, from a Secret.")


class GitAuth(OpenModel):
    """The credentials for projectRepo.

    The first that is set of sshAuth, accessToken, githubApp and basicAuth is used.
    """

    ssh_auth: SshAuth | None = None
    access_token: ResourceRef | None = optional("A token for an HTTPS URL, from a Secret.")
    github_app: GitHubApp | None = None
    basic_auth: BasicAuth | None = None


class SecretSelector(SecretKey):
    """The Secret key that holds a credential."""

    is_optional: bool | None = optional(
        "Go on without the credential if the Secret lacks it. Default: false.", alias="optional"
    )


class WorkspaceGitHubApp(OpenModel):
    """A GitHub App, whose key is traded for a token of one of its installations."""

    app_id: SecretSelector | None = optional("The app's ID.", alias="appID")
    installation_id: SecretSelector | None = optional(
        "The ID of the app's installation.", alias="installationID"
    )
    private_key: SecretSelector | None = optional("The app's private key.")


class WorkspaceGitAuth(OpenModel):
    """The credentials for the repository. Each overrides the same one in the Stack's gitAuth."""

    ssh_private_key: SecretSelector | None = optional("The private key for an SSH URL.")
    username: SecretSelector | None = optional("The user name for an HTTPS URL.")
    password: SecretSelector | None = optional("The password, or the SSH key's passphrase.")
    token: SecretSelector | None = optional("A token for an HTTPS URL.")
    github_app: WorkspaceGitHubApp | None = None


class WorkspaceGit(OpenModel):
    """A git repository to deploy. Each field overrides its counterpart in the Stack's spec."""

    url: str | None = optional("URL of the repository. Default: spec.projectRepo.")
    ref: str | None = optional("A commit, a branch or a tag. Default: spec.commit or spec.branch.")
    dir: str | None = optional("Folder that contains Pulumi.yaml. Default: spec.repoDir.")
    shallow: bool | None = optional("Fetch the commit without its history. Default: spec.shallow.")
    auth: WorkspaceGitAuth | None = None


class WorkspaceFlux(OpenModel):
    """One fixed artifact to deploy, or another folder of the Stack's fluxSource or programRef."""

    url: str | None = optional("URL of the artifact. Default: that of the Stack's source.")
    digest: str | None = optional("Digest of the artifact. It is required with url.")
    dir: str | None = optional("Folder that contains Pulumi.yaml. Default: spec.fluxSource.dir.")


class WorkspaceLocal(OpenModel):
    """A project that is already in the pod, for a Stack that has no other source."""

    dir: str | None = optional("Folder in the image, or on a volume, that contains Pulumi.yaml.")
