"""The ways in which a Stack refers to Secrets, ConfigMaps and other objects."""

from typing import Any

from pydantic import Field

from controllers.api.markers import unsupported
from kube.schema import OpenModel, optional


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


class SecretConfigRef(ResourceRef):
    """A secret configuration value that comes from a Secret, or is written as a literal."""

    path: bool | None = optional(
        "Read the configuration key as a path into a structured value, such as database.password"
        " or hosts[0]. Default: false."
    )


class StackOutput(OpenModel):
    """The output of another Stack that holds a configuration value."""

    stack: str = Field(description="Name of the other Stack, in this Stack's namespace.")
    output: str = Field(description="Name of the output, as the other Stack's status shows it.")


class ConfigMapKey(Named):
    """The ConfigMap key that holds a configuration value."""

    name: str = Field(description="Name of the ConfigMap, in the Stack's namespace.")
    key: str = Field(description="Key in the ConfigMap that holds the value.")
    is_json: bool | None = optional(
        "Parse the ConfigMap's value as JSON, to get a structured value. Default: false.",
        alias="json",
    )
    path: bool | None = optional(
        "Read the configuration key as a path into a structured value, such as database.password"
        " or hosts[0]. Default: false."
    )
