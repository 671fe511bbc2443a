"""What a platform team sets once for every workspace pod. A Stack's own template wins over it."""

from typing import Annotated, Literal, Self, TypeVar

import yaml
from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from kube.objects import Json
from kube.quantities import QUANTITY, amount
from kube.schema import Model

_Setting = TypeVar("_Setting")

_POD_FIELDS = {"image_pull_secrets", "node_selector", "tolerations", "priority_class_name"}


def _checked_quantity(value: object) -> str:
    if not QUANTITY.fullmatch(str(value)):
        raise ValueError("it must be a quantity, such as 500m or 1Gi")
    return str(value)


def _checked_toolchain(name: str) -> str:
    if name not in TOOLCHAINS and name != "default":
        raise ValueError(f"it must be default, or one of {', '.join(TOOLCHAINS)}")
    return name


_Amounts = dict[
    Literal["cpu", "memory", "ephemeral-storage"],
    Annotated[object, AfterValidator(_checked_quantity)],
]


def parse_setting(schema: TypeAdapter[_Setting], text: str, *, if_empty: object) -> _Setting:
    """Read a flag's YAML. An error names the place but not the value, which may be a password."""
    try:
        return schema.validate_python(yaml.safe_load(text) or if_empty)
    except (yaml.YAMLError, RecursionError):
        raise ValueError("it is not valid YAML or JSON") from None
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the top level"
        raise ValueError(f"{place}: {first['msg'].removeprefix('Value error, ')}") from None


class _Closed(Model):
    model_config = ConfigDict(extra="forbid")


class _Resources(_Closed):
    requests: _Amounts = Field(default={})
    limits: _Amounts = Field(default={})

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        for name, limit in self.limits.items():
            if amount(self.requests.get(name)) > amount(limit):
                raise ValueError(f"the request for {name} is above its limit")
        return self


class _Named(_Closed):
    name: str


class _Variable(_Named):
    value: str | None = None
    value_from: dict[str, Json] | None = None


class _Toleration(_Closed):
    key: str | None = None
    operator: str | None = None
    value: str | None = None
    effect: str | None = None
    toleration_seconds: int | None = None


class WorkspaceDefaults(_Closed):
    resources: _Resources = _Resources.model_construct()
    images: dict[Annotated[str, AfterValidator(_checked_toolchain)], str] = Field(default={})
    image_pull_secrets: list[_Named] = Field(default=[])
    node_selector: dict[str, str] = Field(default={})
    tolerations: list[_Toleration] = Field(default=[])
    priority_class_name: str = ""
    labels: dict[str, str] = Field(default={})
    annotations: dict[str, str] = Field(default={})
    env: list[_Variable] = Field(default=[])

    @classmethod
    def parse(cls, text: str) -> Self:
        return parse_setting(TypeAdapter(cls), text, if_empty={})

    def pod_fields(self) -> Json:
        return self.model_dump(include=_POD_FIELDS, by_alias=True, exclude_defaults=True)

    def amounts(self) -> Json:
        return self.resources.model_dump(exclude_defaults=True)

    def add_variables(self, main: Json, fetch: Json | None) -> None:
        """Give `fetch` the values that `main` ends up with, since one may name a proxy."""
        given = [variable.model_dump(by_alias=True, exclude_none=True) for variable in self.env]
        for container in filter(None, (main, fetch)):
            # The Stack's variables keep their order, because $(NAME) refers only to an earlier one.
            own = {variable["name"]: variable for variable in container["env"]}
            container["env"] = [v for v in given if v["name"] not in own] + container["env"]
            given = [own.get(variable["name"], variable) for variable in given]


TOOLCHAINS = ("yaml", "python", "uv", "poetry", "nodejs", "bun", "go", "dotnet", "java")
