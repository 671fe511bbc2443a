"""The names of commits, branches and tags. This is pure."""

import re
from collections.abc import Collection, Mapping

MAX_REF_LENGTH = 255
PEELED = "^{}"
"""A host adds this to a tag's name when it lists the commit that the tag points to."""

OWN_REFS = ("refs/heads/", "refs/tags/")
"""Only the repository's writers move these. A ref such as refs/pull/1/head may follow a fork."""

_COMMIT = re.compile(r"[0-9a-fA-F]{40}")
_ABBREVIATED_COMMIT = re.compile(r"[0-9a-f]{7,39}")
_NOT_IN_A_REF = re.compile(r"[ ~^:?*\[\\]|\.\.|@\{|//|^/|/$")
_PREFIXES = ("", "refs/heads/", "refs/tags/", "refs/", "refs/remotes/")


def is_commit(ref: str) -> bool:
    return bool(_COMMIT.fullmatch(ref))


def is_ref_name(ref: str) -> bool:
    return 0 < len(ref) <= MAX_REF_LENGTH and ref.isprintable() and not _NOT_IN_A_REF.search(ref)


def full_names(ref: str) -> list[str]:
    """Return what a short name may stand for. A branch comes before a tag of the same name."""
    return [prefix + ref for prefix in _PREFIXES]


def commits_in(listed: Mapping[str, str]) -> dict[str, str]:
    """Return the commit of each listed ref.

    An annotated tag is listed twice: as itself, and as the commit that it points to.
    """
    names = (name for name in listed if not name.endswith(PEELED))
    commits = {name: listed.get(name + PEELED, listed[name]) for name in names}
    return {name: commit for name, commit in commits.items() if is_commit(commit)}


def first_match(ref: str, existing: Collection[str]) -> str | None:
    """Return the full name that `ref` stands for, or None if the repository has no such ref."""
    return next((name for name in full_names(ref) if name in existing), None)


def explain_missing(ref: str, repository: object) -> str:
    message = f'{repository} has no branch or tag "{ref}"'
    if _ABBREVIATED_COMMIT.fullmatch(ref):
        return f"{message}. If it is a commit, write all 40 digits"
    return message
