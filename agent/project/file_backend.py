"""Repairs damage that a killed Pulumi can leave in a file:// backend."""

from contextlib import suppress

from agent.project.backends import state_folder


def remove_empty_attributes(backend: str, project: str, stack: str) -> None:
    """Remove the stack's .attrs files that are empty, because Pulumi cannot load its state then.

    Pulumi replaces a state file atomically, but it rewrites the .attrs file next to it in place. A
    kill during that write leaves the file empty. The file is optional, so it is safe to remove.
    """
    if (folder := state_folder(backend)) is None:
        return
    *qualifiers, name = stack.split("/")
    if len(qualifiers) == 2:  # The stack is named ORG/PROJECT/NAME.
        project = qualifiers[1]
    # If the folder cannot be read, Pulumi will report that with a better message.
    with suppress(OSError, RuntimeError, ValueError):
        stacks = folder.expanduser() / ".pulumi/stacks"
        # The legacy layout has no folder for each project.
        for parent in (stacks / project, stacks):
            for file in parent.glob(f"{name}.json*.attrs"):
                if file.stat().st_size == 0:
                    file.unlink()
