"""A whole cluster: the sandbox's control plane with a scheduler, and the guest as its one node."""

import shutil
from urllib.parse import urlsplit

from flumi.sandbox.control_plane import ControlPlane
from flumi.sandbox.sandbox import Sandbox
from flumi.sandbox.tools import ensure_programs
from tests.kubelet.disk import KUBERNETES, guest_disk
from tests.kubelet.evidence import evidence
from tests.kubelet.guest import API_ADDRESS, API_PORT, GIT_ADDRESS, NODE, REGISTRY_ADDRESS, Guest
from tests.support.cluster import Cluster, condition
from tests.support.downloads import Registry
from tests.support.git import GitHost
from tests.support.sshd import SshHost
from tests.support.waiting import eventually

PATIENCE = 600
"""The seconds that any one step may take. Emulation is ten to twenty times slower than KVM."""

_SERVICE_ADDRESS = "10.96.0.1"
# The API server lists its own address only if it is not on loopback.
_API_ENDPOINTS = {
    "metadata": {"name": "guest", "labels": {"kubernetes.io/service-name": "kubernetes"}},
    "addressType": "IPv4",
    "endpoints": [{"addresses": [API_ADDRESS]}],
    "ports": [{"name": "https", "port": API_PORT}],
}


class NodeSandbox(Sandbox):
    def _start_all(self):
        disk, private = guest_disk(self.tools), self._folder.private
        addresses = (API_ADDRESS, _SERVICE_ADDRESS)
        plane = self.control_plane = ControlPlane(private, self._start, self._cleanup, addresses)
        plane.start_etcd()
        plane.start_api_server("--kubelet-preferred-address-types=Hostname")
        plane.start_controller_manager("--controllers=*", f"--root-ca-file={plane.certificate}")()
        self._start_scheduler()
        shutil.copy(plane.kubeconfig, self._folder.kubeconfig)
        cluster = Cluster(self)
        cluster.call(
            "POST", "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices", _API_ENDPOINTS
        )
        self.git = GitHost(self.folder / "git", self._cleanup)
        self.sshd = SshHost(self.folder / "ssh", self._cleanup)
        self.registry = Registry(self._cleanup, REGISTRY_ADDRESS)
        servers = [
            (GIT_ADDRESS, urlsplit(self.git.url).port),
            (GIT_ADDRESS, self.sshd.port),
            (REGISTRY_ADDRESS, urlsplit(self.registry.url).port),
        ]
        try:
            self.guest = Guest(disk, plane, servers, self.logs, self._cleanup)
            eventually(lambda: node_is_ready(cluster), PATIENCE)
            self._enforce_network_policies()
        except Exception as error:
            for title, text in evidence(cluster):
                error.add_note(f"{title}:\n{text}")
            raise

    def _start_scheduler(self):
        folder = ensure_programs([f"kubernetes-server=={KUBERNETES}"], ["kube-scheduler"], print)
        flags = (
            f"--kubeconfig={self.control_plane.kubeconfig}",
            "--secure-port=0",
            "--leader-elect=false",
        )
        self._spawn("kube-scheduler", [folder / "kube-scheduler", *flags])

    def _enforce_network_policies(self):
        """kube-router needs its Node to exist. Only its firewall is turned on."""
        flags = "--run-router=false --run-service-proxy=false --enable-cni=false"
        flags += f" --hostname-override={NODE} --service-cluster-ip-range=10.96.0.0/16"
        self.guest.run(
            f"kube-router --kubeconfig=/config/kubeconfig {flags} > /var/log/kube-router.log 2>&1 &"
        )
        eventually(lambda: "KUBE-ROUTER" in self.guest.run("iptables --list-rules"), PATIENCE)


def node_is_ready(cluster):
    nodes = cluster.call("GET", "/api/v1/nodes")["items"]
    return any(
        condition(n, "Ready")["status"] == "True" and not n["spec"].get("taints") for n in nodes
    )
