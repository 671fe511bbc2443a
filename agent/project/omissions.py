"""The parts of a source that the workspace does not have, and whether the project needs them."""

from typing import NamedTuple


class Omission(NamedTuple):
    path: str
    """The path from the top of the source."""
    cause: str
    """Words that follow the path in a sentence, such as "is a submodule"."""
    is_needed: bool = False
    """It is among the project's own files, or those that spec.paths selects."""
