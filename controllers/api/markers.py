"""Marks the fields of a Stack that flumi accepts but does not act on."""

from typing import Any

from kube.schema import optional


def unsupported(alternative: str) -> Any:
    """Define a field that the schema accepts, and that stalls the Stack when it is set."""
    return optional(f"Not supported: {alternative}.")


def ignored() -> Any:
    """Define a field that only describes one of pulumi-kubernetes-operator's own objects."""
    return optional("Has no effect, because flumi has no Workspace, Update or Service for a Stack.")
