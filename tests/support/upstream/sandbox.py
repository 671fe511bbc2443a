"""A sandbox with what upstream needs: its CRDs, its image's files and a StatefulSet controller."""

import shutil
from pathlib import Path
from typing import NamedTuple

from flumi.resources import bundled
from flumi.sandbox.sandbox import Sandbox


class UpstreamFiles(NamedTuple):
    manager: Path
    agent: Path
    crds: Path


class UpstreamSandbox(Sandbox):
    node_module = "tests.support.upstream.node"

    def __init__(self, tools, files):
        super().__init__(tools, manager=False)
        self.files = files

    @property
    def environment(self):
        files = {"UPSTREAM_AGENT": "agent", "UPSTREAM_TINI": "tini", "SSL_CERT_FILE": "ca.crt"}
        paths = {variable: str(self.folder / "image" / name) for variable, name in files.items()}
        return super().environment | paths

    def trust(self, certificate):
        """Make managers and pods trust a git host. Upstream refuses git over plain HTTP."""
        Path(self.environment["SSL_CERT_FILE"]).write_text(certificate)

    def _start_all(self):
        self._link_image_files()
        super()._start_all()
        self._kubectl("delete", "--filename", str(bundled("manifests/crds")))
        self._kubectl("create", "--filename", str(self.files.crds))
        self._kubectl("wait", "--for=condition=Established", "--filename", str(self.files.crds))
        self._start_stateful_set_controller()

    def _link_image_files(self):
        """The pod copies these files, and then runs them by these names."""
        tini = shutil.which("tini-static") or shutil.which("tini")
        assert tini, "upstream's pods need tini on PATH"
        image = self.folder / "image"
        image.mkdir()
        (image / "agent").symlink_to(self.files.agent)
        (image / "tini").symlink_to(tini)

    def _start_stateful_set_controller(self):
        command = [
            str(self.tools / "kube-controller-manager"),
            f"--kubeconfig={self.control_plane.kubeconfig}",
            "--controllers=statefulset",
            "--secure-port=0",
            "--leader-elect=false",
        ]
        process = self._spawn("statefulset-controller", command)
        process.wait_until(lambda: "Caches are synced" in process.log.read_text())
