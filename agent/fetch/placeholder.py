"""A project that lets `agent serve` start before the real one is downloaded."""

from pathlib import Path

from agent.errors import InvalidInput
from agent.fetch.target import replacing

PLACEHOLDER_VARIABLE = "FLUMI_PLACEHOLDER_DIR"

# The program fails when it runs. An empty one would succeed, and delete the stack's resources.
_PROJECT = """\
name: not-downloaded-yet
runtime: yaml
outputs:
  source: ${not-downloaded-yet}
"""


def write_placeholder(target: Path, subfolder: str) -> None:
    """Fill the target with the placeholder. It records no source, so a load replaces it."""
    with replacing(target) as staged:
        folder = (staged / subfolder).resolve()
        if not folder.is_relative_to(staged.resolve()):
            raise InvalidInput(f"the folder {subfolder!r} lies outside the artifact")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "Pulumi.yaml").write_text(_PROJECT)
