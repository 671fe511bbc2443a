"""Recognises a failure of Pulumi that comes from a runtime which the image does not have."""

import os
import re
import shutil

from agent import errors
from agent.engine.workspace import Workspace
from agent.project.toolchains import TOOLCHAIN_OF_PROGRAM, toolchain_of

_NO_LANGUAGE_HOST = re.compile(r"no language plugin '(pulumi-language-([\w.-]+))' found")
# Each language host has its own words, but all of them say that they looked for a program.
_NOT_FOUND = re.compile(r"not found|(?:not|n't|unable to|failed to) (?:find|locate)", re.IGNORECASE)
_ABOUT_A_PROGRAM = re.compile(r"\b(?:executable|binary|program|PATH)\b")
_WORD = re.compile(r"[\w./-]*\w")


def blame_toolchain(error: errors.AgentError, workspace: Workspace) -> errors.AgentError:
    """Return `RuntimeMissing` if the error names a program that is indeed not installed."""
    missing = _missing_program(str(error), os.environ | workspace.env)
    if missing is None or type(error) is not errors.PulumiFailed:
        return error
    program, toolchain = missing
    is_projects_own = toolchain in (workspace.project.runtime, toolchain_of(workspace.project))
    return errors.RuntimeMissing(
        f"this Pulumi cannot run {toolchain} code, since it has no {program}. In a Stack, set"
        " workspaceTemplate.spec.image to an image that has it, or remove that field to let flumi"
        " choose. The chart's workspaces.images has the images for all Stacks."
        f" Pulumi says: {error}",
        # The image was already chosen for the project's own toolchain.
        toolchain="" if is_projects_own else toolchain,
    )


def _missing_program(message: str, env: dict[str, str]) -> tuple[str, str] | None:
    """Return the missing program that the message names, and that program's toolchain."""
    if host := _NO_LANGUAGE_HOST.search(message):
        return host[1], host[2]
    for line in message.splitlines():
        if _NOT_FOUND.search(line) and _ABOUT_A_PROGRAM.search(line):
            for word in _WORD.findall(line):
                if word in TOOLCHAIN_OF_PROGRAM and not shutil.which(word, path=env["PATH"]):
                    return word, TOOLCHAIN_OF_PROGRAM[word]
    return None
