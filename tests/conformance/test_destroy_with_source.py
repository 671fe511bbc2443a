"""A destroy on a new pod has the code and the settings file that the update had."""

import shlex
import sys

import pytest

from tests.support.agent import write_files
from tests.support.projects import project
from tests.support.stacks import WITH_STACKS, literals
from tests.support.waiting import eventually

pytest_plugins = ["tests.support.pulumi_cloud"]

# Pulumi stores only a reference to an imported class, so deleting the resource needs this module.
SIBLING = """
import os, pathlib
from pulumi import dynamic

class Files(dynamic.ResourceProvider):
    def create(self, inputs):
        pathlib.Path(inputs["path"]).write_text("made")
        return dynamic.CreateResult(inputs["path"], inputs)

    def delete(self, path, _):
        if os.environ.get("CREDENTIAL") != os.environ.get("EXPECTED_CREDENTIAL"):
            raise PermissionError("the credential is missing")
        os.remove(path)
"""
MAIN = """
import os, sibling
from pulumi import dynamic

class File(dynamic.Resource):
    pass

File(sibling.Files(), "file", {"path": os.environ["FILE"]})
"""


@pytest.fixture
def deploy_and_delete(own_stacks, start_manager, serve_artifact):
    """The project must make the file "made", and the deletion must remove it."""
    stacks = own_stacks
    start_manager(WITH_STACKS)

    def play(files, **spec):
        source = stacks.flux_source(*serve_artifact(files))
        name = stacks.create(fluxSource=source, workspaceReclaimPolicy="Delete", **spec)
        stacks.ready(name)
        assert stacks.content("made") == "made"
        eventually(lambda: not stacks.pod(name))
        stacks.delete(name)
        stacks.gone(name)
        return stacks.content("made")

    return play


@pytest.fixture
def python_project(tmp_path):
    """Return the files and the variables of a project with a dynamic provider."""
    files = project(runtime="python") | {"__main__.py": MAIN, "sibling.py": SIBLING}
    return files, {
        "PULUMI_PYTHON_CMD": sys.executable,
        "PIP_NO_INDEX": "1",  # The language host runs pip, which would look for a newer pip.
        "FILE": str(tmp_path / "made"),
    }


def test_a_dynamic_provider_can_import_its_sibling_module(deploy_and_delete, python_project):
    files, variables = python_project
    assert deploy_and_delete(files, envRefs=literals(variables)) is None


def test_the_environment_in_the_settings_file_gives_its_credentials(
    deploy_and_delete, python_project, cloud
):
    files, variables = python_project
    cloud.variables["shared/login"] = {"CREDENTIAL": "from ESC"}
    files["Pulumi.dev.yaml"] = "environment: [shared/login]\n"
    variables |= cloud.env | {"EXPECTED_CREDENTIAL": "from ESC"}
    assert deploy_and_delete(files, backend=None, envRefs=literals(variables)) is None


def test_a_provider_that_the_project_file_locates_is_found(deploy_and_delete, tmp_path):
    launcher = f"#!/bin/sh\nexec {shlex.quote(sys.executable)} -m flumi.sandbox.provider\n"
    write_files(tmp_path, {"plugin/pulumi-resource-localfile": launcher})
    (tmp_path / "plugin/pulumi-resource-localfile").chmod(0o755)
    made = {"path": str(tmp_path / "made"), "content": "made"}
    files = project(
        plugins={"providers": [{"name": "localfile", "path": str(tmp_path / "plugin")}]},
        resources={"file": {"type": "localfile:index:File", "properties": made}},
    )
    without_plugins = literals({"PULUMI_HOME": str(tmp_path / "empty-home")})
    assert deploy_and_delete(files, envRefs=without_plugins) is None
