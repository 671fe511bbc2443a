import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.gitea import Gitea


@pytest.fixture(scope="session")
def current_tools(tools, tmp_path_factory):
    """The sandbox's tools, with the current Pulumi that `make conformance` builds."""
    folder = tmp_path_factory.mktemp("current-tools")
    shutil.copy(Path(sys.prefix, "conformance/pulumi"), folder)
    for program in tools.iterdir():
        if program.name != "pulumi":
            (folder / program.name).symlink_to(program)
    return folder


@pytest.fixture(scope="session")
def gitea(tools, tmp_path_factory):
    with ExitStack() as cleanup:
        yield Gitea(tmp_path_factory.mktemp("gitea"), cleanup)
