"""A project that lets `agent serve` start when `agent init` cannot download the real one."""

from pathlib import Path

from agent.errors import InvalidInput

PLACEHOLDER_VARIABLE = "FLUMI_PLACEHOLDER_DIR"

# The program fails when it runs. An empty one would succeed, and delete the stack's resources.
_PROJECT = """\
name: not-downloaded-yet
runtime: yaml
outputs:
  source: ${not-downloaded-yet}
"""


def write_placeholder(root: Path, subfolder: str) -> None:
    folder = (root / subfolder).resolve()
    if not folder.is_relative_to(root.resolve()):
        raise InvalidInput(f"the folder {subfolder!r} lies outside the artifact")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "Pulumi.yaml").write_text(_PROJECT)
