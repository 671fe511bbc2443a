"""The revisions of the one project. A name such as 2-works says what the program does.

The last word is works, fails, hangs, empty or incomplete, or one of these:

volatile  One of its values is new each time it runs.
nested    It makes resources inside `apply`. So do risky, which replaces one, and deep.
unseen    It has a step that no preview shows.
random    Each time it runs, a resource has a new name.
violates  A mandatory policy refuses its resource.
"""

import re

from agent.git.refs import is_commit
from tests.simulation.programs import revision_rendered_as

STAND_IN = "flumi's own empty"
"""The revision of the empty project that flumi writes in place of the user's."""

_INNER_OPS = {
    "nested": ("create",),
    "risky": ("create", "replace"),
    "deep": ("create",) * 11,
}


def files_of(revision):
    """Return a name that is equal for revisions such as 2-works and 2-+3-works.

    Those differ only in files that no Stack depends on.
    """
    return re.sub(r"[+=]\d+-", "", revision)


def tree_of(revision):
    """Return a name that is equal for 2-works and 2-=3-works, which is a merge of it."""
    return re.sub(r"=\d+-", "", revision)


def selected_files(spec, revision):
    """Return a name for the files that an approval of a Stack with this spec is about."""
    if "paths" in spec:
        return files_of(revision)
    return tree_of(revision) if "branch" in spec else revision


def files_that_count(spec, revision):
    """Return a name that is equal for the revisions that a Stack with this spec takes as one."""
    return files_of(revision) if "paths" in spec else revision


def with_other_files(revision, number):
    return files_of(revision).replace("-", f"-+{number}-")


def as_merged(revision, number):
    start, _, behaviour = tree_of(revision).rpartition("-")
    return f"{start}-={number}-{behaviour}"


def merged_into(base, revision):
    """Return the revision's project, together with the other files that the base has changed."""
    changed = re.search(r"\+(\d+)-", base)
    return with_other_files(revision, changed[1]) if changed else revision


def is_whole(revision):
    return revision != STAND_IN and not revision.endswith("incomplete")


def needs_node(revision):
    """Tell whether the project is in TypeScript, and so needs another image than flumi's own."""
    return revision.startswith(("4-", "7-"))


def replaces_resource(revision):
    return revision.startswith(("0-", "2-", "3-", "5-", "8-"))


def inner_ops_of(revision):
    """Return the ops of the steps inside `apply`. Each depends on the one before it."""
    return _INNER_OPS.get(revision.rpartition("-")[2], ())


def violates_policy(revision):
    return revision.endswith("violates")


def is_unplannable(revision):
    return revision.endswith(("deep", "unseen", "random"))


def commit_of(revision):
    """Return the revision's hash in git, which is its name in hexadecimal digits.

    The longest word is abbreviated, so that every name fits into the 40 digits of a hash.
    """
    spelt = revision.replace("incomplete", "!").encode().hex()
    assert len(spelt) <= 40, revision
    return spelt.ljust(40, "0")


def revision_of(commit):
    """Return the revision that a status names, as a git commit or as an artifact's revision."""
    if commit and is_commit(commit):
        return bytes.fromhex(commit).rstrip(b"\0").decode().replace("!", "incomplete")
    if commit and "@sha256:" in commit:
        return revision_rendered_as(commit.rpartition(":")[2])
    return commit
