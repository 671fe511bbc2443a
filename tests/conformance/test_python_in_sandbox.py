"""A Python project runs in the sandbox as it comes, and pip leaves the user's Python alone."""

import importlib.util
import os
import sysconfig
import zipfile

from tests.support.downloads import wheel_metadata
from tests.support.stacks import literals

MAIN = """
import pulumi, greeting

pulumi.export("text", greeting.TEXT)
pulumi.export("installed", greeting.__file__)
"""


def test_a_python_project_gets_its_packages_in_its_own_pod(stacks):
    # The .pth file lends the pod this environment's Pulumi SDK, so no index is needed.
    content = {"greeting.py": "TEXT = 'hello'", "sdk.pth": sysconfig.get_path("purelib")}
    for name, files in {"greeting": content, "setuptools": {}, "wheel": {}}.items():
        with zipfile.ZipFile(stacks.folder / f"{name}-1-py3-none-any.whl", "w") as wheel:
            for path, text in (wheel_metadata(name) | files).items():
                wheel.writestr(path, text)
    pip = {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(stacks.folder)}
    files = {"__main__.py": MAIN, "requirements.txt": "greeting"}
    program = stacks.namespace.create(program={"runtime": "python"}, files=files)
    outputs = stacks.ready(stacks.create(program, envRefs=literals(pip)))["outputs"]
    assert outputs["text"] == "hello"
    assert outputs["installed"].startswith(str(stacks.cluster.sandbox.folder))
    assert importlib.util.find_spec("greeting") is None
