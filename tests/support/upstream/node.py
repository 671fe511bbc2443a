"""The sandbox's node, which can also run upstream's workspace pods."""

import asyncio
import os
import socket

from flumi.sandbox.node.node import main
from flumi.sandbox.node.pod import PodRunner
from tests.support.upstream.addresses import address_of

_IMAGE = "pulumi/pulumi-kubernetes-operator:"
_AGENT_PORT = 50051
_PROBE_SECONDS = 0.005


class UpstreamRunner(PodRunner):
    def __init__(self, client, pod, folder, logs):
        super().__init__(client, pod, folder, logs)
        labels = pod["metadata"].get("labels", {})
        self._is_upstreams = labels.get("auto.pulumi.com/component") == "workspace"
        if self._is_upstreams:
            service = f"{pod['spec']['subdomain']}.{self.key.namespace}"
            self._object.address = address_of(logs.parent, service)

    def invocation(self, container, home, volumes, own_env):
        own_env = {"SSL_CERT_FILE": os.environ["SSL_CERT_FILE"]} | own_env
        if not self._is_upstreams:
            return super().invocation(container, home, volumes, own_env)
        # In a real container tini is process 1, and so adopts orphans without being told to.
        own_env["TINI_SUBREAPER"] = "1"
        if container["image"].startswith(_IMAGE):
            container = _in_upstreams_image(container)
        elif container["name"] == "pulumi":
            container = container | {"args": [f"--host={self._object.address}"]}
            # The node does not resolve a resourceFieldRef, which is how the pod sets this.
            own_env["AGENT_MEMLIMIT"] = container["resources"]["requests"]["memory"]
        return super().invocation(container, home, volumes, own_env)

    async def _start(self, container, home, log_file):
        """Report the agent as running only once it listens.

        Upstream's pod has no readiness probe, and its manager waits five seconds after a refused
        connection. This node reports a start much sooner than a kubelet does, so without the wait
        it would cause that delay every time.
        """
        process = await super()._start(container, home, log_file)
        if self._is_upstreams and container["name"] == "pulumi":
            while process.returncode is None and not _listens(self._object.address):
                await asyncio.sleep(_PROBE_SECONDS)
        return process


def _in_upstreams_image(container):
    """Give the container the image's entry point, and the real paths of the image's files."""
    files = {"/agent": os.environ["UPSTREAM_AGENT"], "/tini": os.environ["UPSTREAM_TINI"]}
    words = container.get("command", ["/tini", "--"]) + container.get("args", [])
    return container | {"command": [files.get(word, word) for word in words], "args": []}


def _listens(address):
    with socket.socket() as probe:
        return probe.connect_ex((address, _AGENT_PORT)) == 0


if __name__ == "__main__":
    main(UpstreamRunner)
