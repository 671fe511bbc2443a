"""Keeps the outcome of a merge in the checkout, for a Load that finds the files already there."""

import json
from pathlib import Path
from typing import NamedTuple

_FILE = ".git/flumi-merge.json"


class MergeRecord(NamedTuple):
    base: str
    commit: str
    tree: str
    """The hash of the files that were checked out."""
    unmerged: str
    """Why the commit was checked out as it is, in words that follow "because". It may be empty."""

    def write(self, root: Path) -> None:
        (root / _FILE).write_text(json.dumps(self._asdict()))

    @classmethod
    def read(cls, root: Path) -> "MergeRecord":
        return cls(**json.loads((root / _FILE).read_bytes()))

    @staticmethod
    def exists_in(root: Path) -> bool:
        return (root / _FILE).exists()
