"""The status fields about the project: projectInfo, empty, toolchain and discoveredToolchain."""

from dataclasses import replace

from controllers.api.stack import ProjectInfo, StackStatus

_MAX_TOOLCHAIN_LENGTH = 100


def with_project(status: StackStatus, project: ProjectInfo | None) -> StackStatus:
    return replace(status, project_info=project)


def with_empty(status: StackStatus, *, is_empty: bool) -> StackStatus:
    return replace(status, empty=is_empty or None)


def with_toolchain(status: StackStatus, toolchain: str | None) -> StackStatus:
    return replace(status, toolchain=toolchain)


def with_discovered_toolchain(status: StackStatus, toolchain: str) -> StackStatus:
    """Record a runtime that Pulumi has asked for, although the project's files do not show it."""
    return replace(status, discovered_toolchain=toolchain[:_MAX_TOOLCHAIN_LENGTH])
