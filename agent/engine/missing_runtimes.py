"""Recognises a failure of Pulumi that comes from a runtime which the image does not have."""

import os
import re

from agent import errors
from agent.engine.workspace import Workspace
from agent.project.toolchains import missing_programs, toolchain_of

_NO_LANGUAGE_HOST = re.compile(r"no language plugin 'pulumi-language-([\w.-]+)' found")
_NOT_FOUND = re.compile(r"not found|(?:not|unable to|failed to) (?:find|locate)", re.IGNORECASE)


def runtime_missing(toolchain: str, program: str) -> errors.RuntimeMissing:
    return errors.RuntimeMissing(
        f"this Pulumi cannot run {toolchain} projects, since it has no {program}. In a Stack, set"
        " workspaceTemplate.spec.image to an image that has it, or remove that field to let flumi"
        f" choose. The chart's workspaces.images.{toolchain} sets the image for all Stacks"
    )


def blame_toolchain(error: errors.AgentError, workspace: Workspace) -> errors.AgentError:
    """Each language host has its own words for a missing program, so look for the program."""
    if host := _NO_LANGUAGE_HOST.search(str(error)):
        return runtime_missing(host[1], f"pulumi-language-{host[1]}")
    if type(error) is errors.PulumiFailed and _NOT_FOUND.search(str(error)):
        project = workspace.project
        if missing := missing_programs(project, os.environ | workspace.env):
            named = runtime_missing(toolchain_of(project), missing[-1])
            return errors.RuntimeMissing(f"{named}. Pulumi says: {error}")
    return error
