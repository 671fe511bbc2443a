"""The status fields about the project.

They are projectInfo, empty, toolchain, discoveredToolchain, ownPaths, selectedFiles and
secretPlaces.
"""

from dataclasses import replace

from controllers.api.stack import ProjectInfo, SelectedFiles, StackStatus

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


def with_paths(
    status: StackStatus, own_paths: tuple[str, ...], selected: SelectedFiles | None
) -> StackStatus:
    return replace(status, own_paths=own_paths or None, selected_files=selected)


def with_secret_places(status: StackStatus, places: tuple[str, ...] | None) -> StackStatus:
    """Keep what an update has reported. Any other run reports None, and leaves them as they are."""
    return status if places is None else replace(status, secret_places=places or None)
