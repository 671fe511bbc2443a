"""The source of an earlier release, taken from the git history."""

from tests.support.commands import ROOT, run

FIRST_RELEASE = "ed4070c8211ac3b85b5ee350b56c9bae1671768e"
SECOND_RELEASE = "fd301c7026646671630bd8d7c2ba4afa2a631266"


def unpack_release(commit, folder):
    folder.mkdir()
    archive = folder.with_suffix(".tar")
    done = run("git", "-C", ROOT, "archive", f"--output={archive}", commit, check=False)
    assert done.returncode == 0, f"this test needs the full git history: {done.stderr}"
    run("tar", "-xf", archive, "-C", folder)
    return folder
