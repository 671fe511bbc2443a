"""The Pulumi YAML language and project file, as typed models.

These models are the only list of known keys. The CRD's schema and the spelling checks both come
from them. Every model allows extra keys, because flumi could not report a key that the API server
had pruned. A field has the type `Any` where the language accepts an expression.
"""

from typing import Any

from pydantic import ConfigDict, Field

from kube.schema import Model, OpenModel, optional


class Declaration(OpenModel):
    """A configuration value that the program reads."""

    type: str | None = optional(
        "Type of the configuration value: string, number, integer, boolean, object or List<T>."
    )
    name: str | None = optional(
        "Key of the value in the stack's configuration. Defaults to this declaration's key."
    )
    description: str | None = optional("Description of the configuration value.")
    default: Any = optional("Value to use when the stack's configuration sets none.")
    value: Any = optional("Value that applies to every stack of the project.")
    secret: bool | None = optional(
        "Whether Pulumi treats the value as a secret. Defaults to false."
    )
    items: Any = optional("Declaration of each element, when the value is a list.")


class Timeouts(OpenModel):
    """Time limits on the resource's operations. Each defaults to the provider's own limit."""

    create: Any = optional(
        "Time limit on creating the resource, such as 5m. Defaults to the provider's limit."
    )
    update: Any = optional(
        "Time limit on updating the resource, such as 5m. Defaults to the provider's limit."
    )
    delete: Any = optional(
        "Time limit on deleting the resource, such as 1h. Defaults to the provider's limit."
    )
    read: Any = optional(
        "Time limit on reading the resource, such as 5m. Defaults to the provider's limit."
    )


class ResourceOptions(OpenModel):
    """Pulumi's resource options. An option that is not listed here is passed on with a warning."""

    additional_secret_outputs: list[str] | None = optional(
        "Names of further outputs of the resource that Pulumi encrypts as secrets."
    )
    aliases: list[Any] | None = optional(
        "Former identities of the resource. Each is a URN, or an object with urn, name, type,"
        " parent, noParent, stack and project."
    )
    custom_timeouts: Timeouts | None = None
    delete_before_replace: bool | None = optional(
        "Whether a replacement deletes the old resource before it creates the new one. Defaults to"
        " false."
    )
    deleted_with: Any = optional(
        "Another resource whose deletion also removes this one. When both are deleted, Pulumi does"
        " not ask the provider to delete this one."
    )
    depends_on: Any = optional(
        "Resources that must be deployed before this one: a list, or an expression that gives a"
        " list."
    )
    env_var_mappings: Any = optional(
        "For a provider resource, the environment variables that it sees under other names."
    )
    hide_diffs: list[str] | None = optional(
        "Properties of the resource whose changes Pulumi does not show in detail."
    )
    ignore_changes: list[str] | None = optional(
        "Properties of the resource whose changes cause no update."
    )
    import_: str | None = optional(
        "ID of an existing resource to import instead of creating one.", alias="import"
    )
    parent: Any = optional(
        "Parent of the resource. Defaults to the stack, or to the enclosing component."
    )
    plugin_download_url: str | None = optional(
        "URL from which Pulumi downloads the provider's plugin.", alias="pluginDownloadURL"
    )
    protect: Any = optional(
        "Whether Pulumi refuses to delete the resource: a boolean, or an expression that gives one."
        " Defaults to the parent's setting, or else false."
    )
    provider: Any = optional(
        "Provider resource that manages this resource. Defaults to the parent's provider, or else"
        " the package's default provider."
    )
    providers: Any = optional(
        "For a component resource, the list of providers that its children use."
    )
    replace_on_changes: list[str] | None = optional(
        "Properties whose changes make Pulumi replace the resource."
    )
    replace_with: Any = optional(
        "Other resources. When Pulumi replaces one of them, it also replaces this resource."
    )
    replacement_trigger: Any = optional("Any value. When it changes, Pulumi replaces the resource.")
    retain_on_delete: bool | None = optional(
        "Whether deleting the resource only removes it from Pulumi's state, and leaves the real"
        " resource in place. Defaults to false."
    )
    version: str | None = optional("Version of the provider's plugin to use for the resource.")


class Lookup(OpenModel):
    """Reads an existing resource instead of managing one. It cannot be combined with properties."""

    id: Any = Field(description="ID by which the provider knows the existing resource.")
    state: dict[str, Any] | None = optional(
        "Properties that help the provider to find the existing resource."
    )


class ProgramResource(OpenModel):
    """One resource, or one instance of a component."""

    model_config = ConfigDict(title="Resource")  # This is its heading in the reference.

    type: str = Field(min_length=1, description="Type of the resource, such as aws:s3:Bucket.")
    name: str | None = optional(
        "Logical name of the resource. Defaults to its key under resources."
    )
    default_provider: bool | None = optional(
        "For a provider resource, whether it is the default provider of its package. Defaults to"
        " false."
    )
    properties: Any = optional(
        "Input properties of the resource: a map, or an expression that gives a map."
    )
    options: ResourceOptions | None = None
    get: Lookup | None = None


class Engine(OpenModel):
    """The program's requirements on the Pulumi CLI."""

    required_version: Any = optional(
        "Range of Pulumi CLI versions that may run the program. Defaults to any version."
    )


class _Definitions(OpenModel):
    pulumi: Engine | None = None
    variables: dict[str, Any] | None = optional("Named expressions, for use as ${name}.")
    resources: dict[str, ProgramResource] | None = optional(
        "Resources, by name. Pulumi deletes a resource that is removed from this map."
    )
    outputs: dict[str, Any] | None = optional("Values to export, by name.")


class Component(_Definitions):
    """A reusable group of resources."""

    name: str | None = optional("Name of the component. Defaults to its key under components.")
    description: str | None = optional("Description of the component.")
    inputs: dict[str, Declaration] | None = optional("Inputs of the component, by name.")


class Template(_Definitions):
    """The keys that only the YAML language host reads. The host ignores their case."""

    namespace: str | None = optional("Namespace of the Pulumi package that the components form.")
    version: str | None = optional("Version of the Pulumi package that the components form.")
    configuration: dict[str, Declaration] | None = optional(
        "Configuration that the program reads. Pulumi deprecates this form in favour of config."
    )
    components: dict[str, Component] | None = optional("Component definitions, by name.")


class ProjectFile(Template):
    """The content of Pulumi.yaml: a Pulumi YAML program and its project settings."""

    name: str | None = optional("Name of the Pulumi project. Defaults to the Program's name.")
    runtime: Any = optional(
        "Runtime of the project: a language, or an object with name and options. Defaults to yaml."
    )
    description: str | None = optional("Description of the project.")
    config: dict[str, Any] | None = optional(
        "Configuration of the project, by key. Each entry is a plain value, or a declaration with"
        " type, default, value, secret, items and description."
    )
    packages: dict[str, Any] | None = optional(
        "Pulumi packages that the program uses, by name. Each is a source, a version, or an object"
        " with source, version and parameters."
    )
    main: str | None = optional(
        "Folder or file where the program starts. Defaults to the folder of Pulumi.yaml."
    )
    author: str | None = optional("Author of the project.")
    website: str | None = optional("The project's web address.")
    license: str | None = optional("The project's licence.")
    stack_config_dir: str | None = optional(
        "Folder that holds the Pulumi.<stack>.yaml files. Defaults to the folder of Pulumi.yaml."
    )
    template: Any = optional(
        "Settings that apply when `pulumi new` uses the project as a template."
    )
    backend: Any = optional("State backend of the project, as an object with url.")
    options: Any = optional("Project-wide options, such as refresh: always.")
    plugins: Any = optional("Local plugins: lists of providers, analyzers and languages.")
    required_pulumi_version: str | None = optional(
        "Range of Pulumi CLI versions that may run the project. Defaults to any version."
    )


def keys_of(model: type[Model]) -> frozenset[str]:
    return frozenset(field.alias or name for name, field in model.model_fields.items())
