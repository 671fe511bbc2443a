"""A Python project's downloads are kept on a claim. The registry is a mock on the host."""

import json

from tests.kubelet.cluster import PATIENCE
from tests.kubelet.guest import REGISTRY_ADDRESS
from tests.kubelet.stacks import claim_folder

MAIN = """
import pathlib, pulumi, pulumi_thing

plugin = pathlib.Path.home() / ".pulumi/plugins/resource-thing-v1.0.0/pulumi-resource-thing"
pulumi.export("package", pulumi_thing.__name__)
pulumi.export("plugin", plugin.read_text())
"""
INSTALLED = {"package": "pulumi_thing", "plugin": "a"}


def variables_for(registry):
    variables = {
        # The image's substitute base makes pip read a folder of wheels, and no index.
        "PIP_NO_INDEX": "0",
        "PIP_FIND_LINKS": "",
        "PIP_INDEX_URL": f"{registry.url}/simple",
        "PIP_TRUSTED_HOST": REGISTRY_ADDRESS,
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "false",
        # The mock has no Pulumi SDK, so the program borrows flumi's.
        "PYTHONPATH": "/opt/flumi/lib/python3.11/site-packages",
    }
    return [{"name": name, "value": value} for name, value in variables.items()]


def test_a_second_pod_installs_from_the_download_cache(stacks):
    stacks.wait_seconds = 2 * PATIENCE  # Each pod makes a virtual environment, which is slow.
    registry = stacks.cluster.sandbox.registry
    folder = claim_folder(stacks.namespace, "downloads")
    files = registry.project_for("python") | {"__main__.py": MAIN}
    project = json.loads(files.pop("Pulumi.yaml"))
    program = stacks.namespace.create(program=project, files=files)
    workspace = {"env": variables_for(registry)}
    name = stacks.create(program, workspace, downloadCache={"claimName": "downloads"})
    first = stacks.ready(name)
    assert first["outputs"] == INSTALLED
    assert len({each for each in registry.downloads if "thing" in each}) == len(INSTALLED)
    assert stacks.guest.run(f"find {folder} -type f")

    registry.downloads.clear()
    stacks.request(name)  # This replaces the pod.
    second = stacks.ready(name)
    assert second["lastUpdate"]["podUid"] != first["lastUpdate"]["podUid"]
    assert [run["state"] for run in second["history"]] == ["succeeded"] * 2
    assert (second["outputs"], registry.downloads) == (INSTALLED, [])
