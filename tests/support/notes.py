"""Python programs that manage notes. A note has a text, and a place whose change replaces it.

The same stories run on files, and on ConfigMaps with the real Kubernetes provider.
"""

import json
import sys
from textwrap import dedent

from tests.support.agent import write_files
from tests.support.cluster import unique
from tests.support.commands import run
from tests.support.stacks import literals

PYTHON_ENV = {
    "PULUMI_PYTHON_CMD": sys.executable,
    "PIP_NO_INDEX": "1",  # The language host runs pip, which would look for a newer pip.
    "PYTHONUNBUFFERED": "1",  # Under a newer Pulumi, the old host would hold back a pack's port.
}

_IMPORTS = "import datetime, json, secrets, pulumi\n"


class FileNotes:
    _NOTE = """
    def note(name, text, place=None, **options):
        inputs = {"path": f"FOLDER/{place or name}", "content": text}
        options = pulumi.ResourceOptions(**options)
        return pulumi.CustomResource("localfile:index:File", name, inputs, options)

    def provider_with(token):
        return pulumi.ProviderResource("localfile", "provider", {"token": token})
    """
    text_property = "content"
    status_after_text_change = 0

    def __init__(self, stacks):
        self.stacks = stacks
        self.program = unique("program")

    def text(self, place):
        return self.stacks.content(place)

    def tamper(self, place, text):
        (self.stacks.folder / place).write_text(text)

    def main(self, body):
        return _IMPORTS + self._prelude() + dedent(body)

    def create_stack(self, body, files=None, **spec):
        files = {"__main__.py": self.main(body), **(files or {})}
        self.stacks.namespace.create(self.program, program={"runtime": "python"}, files=files)
        return self.stacks.create(self.program, envRefs=literals(PYTHON_ENV), **spec)

    def rewrite(self, body):
        self.stacks.namespace.patch(self.program, files={"__main__.py": self.main(body)})

    def deploy_by_hand(self, body):
        """Deploy with the Pulumi CLI, to the Pulumi stack that `create_stack` will name."""
        settings = json.dumps({"name": self.program, "runtime": "python"})
        files = {"Pulumi.yaml": settings, "__main__.py": self.main(body)}
        folder = write_files(self.stacks.folder / "by-hand", files)
        env = self.stacks.env | PYTHON_ENV
        run("pulumi", "stack", "init", "dev", env=env, cwd=folder)
        run("pulumi", "up", "--yes", "--skip-preview", env=env, cwd=folder)

    def _prelude(self):
        return dedent(self._NOTE).replace("FOLDER", str(self.stacks.folder))


class ConfigMapNotes(FileNotes):
    _NOTE = """
    def note(name, text, place=None, **options):
        metadata = {"name": place or name, "namespace": "NAMESPACE"}
        inputs = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}
        options = pulumi.ResourceOptions(**options)
        inputs["data"] = {"text": text}
        return pulumi.CustomResource("kubernetes:core/v1:ConfigMap", name, inputs, options)

    def provider_with(token):
        import os
        kubeconfig = open(os.environ["KUBECONFIG"]).read()
        fresh = token.apply(lambda text: f"{kubeconfig}\\n# {text}\\n")
        return pulumi.ProviderResource("kubernetes", "provider", {"kubeconfig": fresh})
    """
    text_property = "data.text"
    status_after_text_change = 2
    """The provider replaces a ConfigMap whose data changes, so that waits for approval."""

    def text(self, place):
        status, found = self.stacks.cluster.send("GET", self._path(place))
        return None if status == 404 else json.loads(found)["data"]["text"]

    def tamper(self, place, text):
        self.stacks.cluster.call("PATCH", self._path(place), {"data": {"text": text}})

    def _path(self, place):
        return f"{self.stacks.namespace.core}/configmaps/{place}"

    def _prelude(self):
        return dedent(self._NOTE).replace("NAMESPACE", self.stacks.namespace.name)
