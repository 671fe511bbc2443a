"""Tells which Stacks' files a pull request changes, with few requests to the forge."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from agent.project.patterns import selects_any
from controllers.stack.model.forge import PullRequest
from controllers.stack.model.source import PathFilter
from controllers.stack.model.stack import Stack

if TYPE_CHECKING:
    from controllers.stack.forges.forge import Forge


@dataclass
class _Files:
    head: str
    base: str
    names: frozenset[str] | None
    """This is None if the forge has not listed all of them."""
    poll: int
    is_confirmed: bool
    selected: dict[PathFilter, bool] = field(default_factory=dict)


class ChangedFiles:
    def __init__(self) -> None:
        self._files: dict[int, _Files] = {}
        self._poll = 0

    def note_poll(self, numbers: Collection[int]) -> None:
        """Forget all other pull requests."""
        self._poll += 1
        self._files = {n: files for n, files in self._files.items() if n in numbers}

    async def touch(self, forge: "Forge", pull_request: PullRequest, stack: Stack) -> bool:
        """Tell whether the pull request may change one of the Stack's files."""
        path_filter = stack.path_filter
        if path_filter is None:
            return True
        files = await self._files_of(forge, pull_request)
        if files.names is None:
            return True
        if path_filter not in files.selected:
            files.selected[path_filter] = selects_any(files.names, *path_filter)
        return files.selected[path_filter]

    async def _files_of(self, forge: "Forge", pull_request: PullRequest) -> _Files:
        """Read the names at two polls, since a forge may show a push before it shows its files."""
        known = self._files.get(pull_request.number)
        if known and (known.head, known.base) != (pull_request.head, pull_request.base):
            known = None
        if known and (known.is_confirmed or known.poll == self._poll):
            return known
        names = await forge.changed_files(pull_request.number)
        is_confirmed = known is not None and known.names == names
        files = _Files(pull_request.head, pull_request.base, names, self._poll, is_confirmed)
        self._files[pull_request.number] = files
        return files
