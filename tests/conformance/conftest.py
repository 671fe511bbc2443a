import shutil
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def current_tools(tools, tmp_path_factory):
    """The sandbox's tools, with the current Pulumi that `make conformance` builds."""
    folder = tmp_path_factory.mktemp("current-tools")
    shutil.copy(Path(sys.prefix, "conformance/pulumi"), folder)
    for program in tools.iterdir():
        if program.name != "pulumi":
            (folder / program.name).symlink_to(program)
    return folder
