"""Lists the places that a path filter selects besides its patterns, for `selects_any`."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from agent.project.patterns import is_within, may_match_within

_MAX_PATHS = 50
_MAX_PATH_LENGTH = 250
_MAX_LINKS_IN_A_ROW = 40


def own_paths(
    root: Path,
    places: Collection[Path],
    links: Collection[str],
    followed: Collection[str],
    patterns: Sequence[str],
) -> tuple[str, ...]:
    """Return the paths from the top of the source, or none if they are in doubt.

    `places` are the project's own. `links` are all links, and `followed` are the selected ones.
    """
    followed_links = [root / link for link in followed]
    targets = {real_name(link, root) for link in followed_links}
    # Any link to a folder may be on the way, even to the project's own folder.
    steps = {link for link in links if os.path.isdir(root / link)}
    for start in (*places, *followed_links):
        steps.update(_later_links(start, root))
    steps.update(_link_name(place, root) for place in places if os.path.islink(place))
    paths = _outermost({real_name(place, root) for place in places} | targets | steps)
    if len(paths) > _MAX_PATHS or not all(map(_is_showable, paths)):
        return ()
    # A negation leaves out no target and no link. `selects_any` sees that only for a listed file.
    listed_files = {path for path in paths if path in links or os.path.isfile(root / path)}
    negations = [pattern[1:] for pattern in patterns if pattern.startswith("!")]
    for path in (targets | steps) - listed_files:
        if _is_in_source(path) and any(may_match_within(each, path) for each in negations):
            return ()
    return tuple(paths)


def real_name(place: Path, root: Path) -> str:
    """Return the real path of `place`, from the top of the source."""
    return os.path.relpath(os.path.realpath(place), root)


def _link_name(link: Path, root: Path) -> str:
    return os.path.normpath(os.path.join(real_name(link.parent, root), link.name))


def _later_links(path: Path, root: Path) -> Iterator[str]:
    """If the path is a link, yield each further link between it and its target."""
    for _ in range(_MAX_LINKS_IN_A_ROW):
        if not os.path.islink(path):
            return
        path = Path(os.path.realpath(path.parent), os.readlink(path))
        if os.path.islink(path):
            yield _link_name(path, root)


def _outermost(paths: set[str]) -> list[str]:
    """Return the paths in the source that no other one contains."""
    if "." in paths:
        return ["."]
    inside = filter(_is_in_source, paths)
    return sorted(path for path in inside if paths.isdisjoint(map(str, Path(path).parents)))


def _is_in_source(path: str) -> bool:
    return not is_within(path, "..")


def _is_showable(path: str) -> bool:
    return len(path) <= _MAX_PATH_LENGTH and path.isprintable()
