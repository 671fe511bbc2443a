"""A Stack's spec in the form that the rules read."""

from typing import NamedTuple

SECRET, CONFIG_MAP = "Secret", "ConfigMap"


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
