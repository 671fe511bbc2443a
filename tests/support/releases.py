"""The source of an earlier release, taken from the git history."""

from tests.support.commands import ROOT, run

FIRST_RELEASE = "ed4070c8211ac3b85b5ee350b56c9bae1671768e"


def unpack_first_release(folder):
    folder.mkdir()
    archive = folder.with_suffix(".tar")
    done = run("git", "-C", ROOT, "archive", f"--output={archive}", FIRST_RELEASE, check=False)
    assert done.returncode == 0, f"this test needs the full git history: {done.stderr}"
    run("tar", "-xf", archive, "-C", folder)
    return folder
