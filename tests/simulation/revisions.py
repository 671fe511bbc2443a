"""The revisions of the one project. A name such as 2-works says what the program does.

The last word is works, fails, hangs, empty or incomplete.
"""

import re

from agent.git.refs import is_commit

STAND_IN = "flumi's own empty"
"""The revision of the empty project that flumi writes in place of the user's."""


def files_of(revision):
    """Return a name that is equal for revisions such as 2-works and 2-+3-works.

    Those differ only in files that no Stack depends on.
    """
    return re.sub(r"\+\d+-", "", revision)


def with_other_files(revision, number):
    return files_of(revision).replace("-", f"-+{number}-")


def is_whole(revision):
    return revision != STAND_IN and not revision.endswith("incomplete")


def needs_node(revision):
    """Tell whether the project is in TypeScript, and so needs another image than flumi's own."""
    return revision.startswith(("4-", "7-"))


def replaces_resource(revision):
    return revision.startswith(("2-", "3-", "5-", "8-"))


def commit_of(revision):
    """Return the hash that the revision has in git."""
    return revision.encode().hex().ljust(40, "0")


def revision_of(commit):
    """Return the revision that a status names, as a git commit or as an artifact's revision."""
    if commit and is_commit(commit):
        return bytes.fromhex(commit).rstrip(b"\0").decode()
    return commit
