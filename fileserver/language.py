"""The Pulumi YAML language and project file, as typed models.

They are the one list of known keys: the CRD's schema and the spelling checks both come from them.
Every model allows extra keys, because a key that the API server pruned could not be reported.
`Any` stands where the language takes an expression.
"""

from typing import Any

from pydantic import Field

from kube.schema import Model, OpenModel, optional


class Declaration(OpenModel):
    """A configuration value that the program reads."""

    type: str | None = optional("string, number, integer, boolean, object or List<T>.")
    name: str | None = optional("The key in the stack's configuration, if it differs.")
    description: str | None = optional("What the value is for.")
    default: Any = optional("Used when the stack sets no value.")
    value: Any = optional("A value set for every stack of the project.")
    secret: bool | None = optional("Treat the value as a secret.")
    items: Any = optional("The declaration of a list's elements.")


class Timeouts(OpenModel):
    """How long each operation may take, such as 5m or 1h."""

    create: Any = optional("Limit on creating the resource.")
    update: Any = optional("Limit on updating it.")
    delete: Any = optional("Limit on deleting it.")
    read: Any = optional("Limit on reading it.")


class Options(OpenModel):
    """How the engine treats the resource. An option not listed here is passed on with a warning."""

    additional_secret_outputs: list[str] | None = optional("Outputs to encrypt as secrets.")
    aliases: list[Any] | None = optional(
        "Former identities: URNs, or objects with urn, name, type, parent, noParent, stack"
        " and project."
    )
    custom_timeouts: Timeouts | None = None
    delete_before_replace: bool | None = optional("On replacement, delete the old one first.")
    deleted_with: Any = optional("A resource whose deletion takes this one with it.")
    depends_on: Any = optional("Resources to wait for: a list, or an expression that gives one.")
    env_var_mappings: Any = optional("For a provider, environment variables to rename.")
    hide_diffs: list[str] | None = optional("Properties whose changes are not shown in detail.")
    ignore_changes: list[str] | None = optional("Properties whose changes cause no update.")
    import_: str | None = optional("The id of an existing resource to adopt.", alias="import")
    parent: Any = optional("The resource that this one is a child of.")
    plugin_download_url: str | None = optional(
        "Where the provider's plugin is downloaded from.", alias="pluginDownloadURL"
    )
    protect: Any = optional("Refuse to delete it: a boolean, or an expression that gives one.")
    provider: Any = optional("The provider resource that manages it.")
    providers: Any = optional("For a component, the list of providers that its children use.")
    replace_on_changes: list[str] | None = optional("Properties whose changes replace it.")
    replace_with: Any = optional("Resources whose replacement replaces this one too.")
    replacement_trigger: Any = optional("A value that replaces the resource when it changes.")
    retain_on_delete: bool | None = optional("On deletion, only forget it.")
    version: str | None = optional("The version of the provider's plugin.")


class Lookup(OpenModel):
    """Reads an existing resource instead of managing one. Excludes properties."""

    id: Any = Field(description="The provider's id of the resource.")
    state: dict[str, Any] | None = optional("Properties that help to find it.")


class Resource(OpenModel):
    """One resource, or one instance of a component."""

    type: str = Field(min_length=1, description="Its type token, such as aws:s3:Bucket.")
    name: str | None = optional("Its logical name, if that differs from its key.")
    default_provider: bool | None = optional("Make this provider its package's default.")
    properties: Any = optional("Its inputs: a map, or an expression that gives one.")
    options: Options | None = None
    get: Lookup | None = None


class Engine(OpenModel):
    """What the program needs of the Pulumi CLI."""

    required_version: Any = optional("The range of CLI versions that may run it.")


class _Definitions(OpenModel):
    pulumi: Engine | None = None
    variables: dict[str, Any] | None = optional("Named expressions, for use as ${name}.")
    resources: dict[str, Resource] | None = optional(
        "Resources by name. Pulumi deletes one that is no longer listed."
    )
    outputs: dict[str, Any] | None = optional("Values to export, by name.")


class Component(_Definitions):
    """A reusable group of resources."""

    name: str | None = optional("Its name, if that differs from its key.")
    description: str | None = optional("What it is for.")
    inputs: dict[str, Declaration] | None = optional("Its inputs, by name.")


class Template(_Definitions):
    """The keys that only the YAML language host reads. It matches them in any case."""

    namespace: str | None = optional("The namespace of the package that components form.")
    version: str | None = optional("The version of that package.")
    configuration: dict[str, Declaration] | None = optional(
        "Configuration that the program reads. Pulumi deprecates this form in favour of config."
    )
    components: dict[str, Component] | None = optional("Component definitions, by name.")


class Project(Template):
    """The content of Pulumi.yaml: a Pulumi YAML program and its project settings."""

    name: str | None = optional("The project's name. Defaults to the object's name.")
    runtime: Any = optional("A language, or an object with name and options. Defaults to yaml.")
    description: str | None = optional("What the project is for.")
    config: dict[str, Any] | None = optional(
        "Configuration by key: a plain value, or a declaration with type, default, value, secret,"
        " items and description."
    )
    packages: dict[str, Any] | None = optional(
        "Packages by name: a source or version, or an object with source, version and parameters."
    )
    main: str | None = optional("The folder or file that the program starts in.")
    author: str | None = optional("Who wrote the project.")
    website: str | None = optional("The project's web address.")
    license: str | None = optional("The project's licence.")
    stack_config_dir: str | None = optional("The folder that holds the stacks' settings files.")
    template: Any = optional("Settings for use as a template of `pulumi new`.")
    backend: Any = optional("The state backend, as an object with url.")
    options: Any = optional("Project-wide options, such as refresh: always.")
    plugins: Any = optional("Local plugins: lists of providers, analyzers and languages.")
    required_pulumi_version: str | None = optional("The range of CLI versions that may run it.")


def keys_of(model: type[Model]) -> frozenset[str]:
    return frozenset(field.alias or name for name, field in model.model_fields.items())
