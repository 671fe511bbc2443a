"""A QEMU machine with containerd, a kubelet, kube-proxy and CoreDNS.

Its network is restricted. The ways out lead to the API server, the git servers and a mock
registry on the host's loopback. The one way in leads from there to the kubelet.
"""

import base64
import json
import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

from flumi.sandbox.ports import reserve_port
from flumi.sandbox.processes import Process
from tests.kubelet.images import PAUSE
from tests.support.commands import run

NODE = "localhost"
"""The API server reaches the kubelet by this name, and so through the forwarded port."""
NODE_ADDRESS = "10.0.2.15"
API_ADDRESS, API_PORT = "10.0.2.100", 6443
GIT_ADDRESS = "10.0.2.101"
REGISTRY_ADDRESS = "10.0.2.102"

_QEMU = ("qemu-system-x86_64", "-nodefaults", "-no-reboot", "-display", "none")
_KERNEL_OPTIONS = "root=/dev/vda rw init=/init console=ttyS0 net.ifnames=0 panic=-1 quiet"
# These features are very slow under emulation, and the guest runs nothing but the tests.
_FASTER_KERNEL = "mitigations=off init_on_alloc=0 transparent_hugepage=never"
_COMMAND_SECONDS = 300
_KVM_TRIAL_SECONDS = 10
_CONTAINERD = f"""version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{PAUSE}"
disable_apparmor = true
cni = {{bin_dir = "/usr/lib/cni", conf_dir = "/etc/cni/net.d"}}
"""
_COREFILE = """cluster.local {
    kubernetes cluster.local {
        kubeconfig /config/kubeconfig flumi-sandbox
    }
}
"""
_BRIDGE = {
    "type": "bridge",
    "isDefaultGateway": True,
    "ipMasq": True,
    "hairpinMode": True,
    "ipam": {"type": "host-local", "subnet": "10.244.0.0/24"},
}
_KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "authentication": {"x509": {"clientCAFile": "/config/tls.crt"}, "webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"},
    "tlsCertFile": "/config/tls.crt",
    "tlsPrivateKeyFile": "/config/tls.key",
    "clusterDNS": [NODE_ADDRESS],
    "clusterDomain": "cluster.local",
}


class Guest:
    def __init__(self, disk, plane, servers, logs, cleanup):
        """`servers` lists what the guest may reach, each as its address there and its port."""
        folder, port = plane.certificate.parent, reserve_port(cleanup)
        ways_out = {f"{address}:{each}": each for address, each in servers}
        ways_out[f"{API_ADDRESS}:{API_PORT}"] = plane.port
        network = f"user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:{port}-:{port}"
        for inner, outer in ways_out.items():
            network += f",guestfwd=tcp:{inner}-cmd:socat - TCP:127.0.0.1:{outer}"
        listener = cleanup.enter_context(socket.socket(socket.AF_UNIX))
        listener.bind(str(folder / "shell"))
        listener.listen()
        listener.settimeout(_COMMAND_SECONDS)
        # The root disk is a snapshot, so every run starts from the cached state.
        run(
            "qemu-img",
            "create",
            "-f",
            "qcow2",
            "-F",
            "raw",
            "-b",
            disk / "root.ext4",
            folder / "root",
        )
        command = [
            *(*_QEMU, *_fastest_processor(disk), "-smp", "2", "-m", "6G"),
            *("-kernel", disk / "vmlinuz", "-initrd", disk / "initrd.img"),
            *("-append", f"{_KERNEL_OPTIONS} {_FASTER_KERNEL}"),
            *("-drive", f"file={folder}/root,format=qcow2,if=virtio,cache=unsafe"),
            *("-drive", f"file={_config_disk(folder, plane, port)},format=raw,if=virtio"),
            *("-netdev", network, "-device", "virtio-net-pci,netdev=net,romfile="),
            *("-serial", "stdio", "-serial", f"unix:{folder}/shell"),
        ]
        self.process = Process("the guest", command, logs / "guest.log")
        cleanup.callback(self.process.kill)
        connection = cleanup.enter_context(listener.accept()[0])
        connection.settimeout(_COMMAND_SECONDS)
        self._shell = cleanup.enter_context(connection.makefile("rwb"))
        assert self._shell.readline() == b"ready\n", self.process.log.read_text()

    def run(self, script, check=True):
        """Run a shell script as the guest's root, and return what it printed."""
        self._shell.write(base64.b64encode(script.encode()) + b"\n")
        self._shell.flush()
        status, _, output = self._shell.readline().partition(b" ")
        text = base64.b64decode(output).decode(errors="replace")
        assert status == b"0" or not check, f"{script}: {text or self.process.log_tail()}"
        return text


def _fastest_processor(disk):
    """Some virtual machines offer a KVM that cannot run a kernel, so try one that has no disk."""
    kvm = ("-accel", "kvm", "-cpu", "host")
    trial = (*_QEMU, *kvm, "-m", "512M", "-kernel", disk / "vmlinuz", "-append", "panic=-1")
    with suppress(subprocess.TimeoutExpired):
        if run(*trial, check=False, timeout=_KVM_TRIAL_SECONDS).returncode == 0:
            return kvm
    print("KVM does not work here, so the guest is emulated", flush=True)
    return ("-accel", "tcg,thread=multi", "-cpu", "Westmere")


def _config_disk(folder, plane, kubelet_port):
    files = folder / "config"
    files.mkdir()
    for file in (Path(__file__).with_name("boot.sh"), plane.certificate, folder / "tls.key"):
        shutil.copy(file, files)
    server = f"https://{API_ADDRESS}:{API_PORT}"
    network = {"cniVersion": "0.4.0", "name": "pods", "plugins": [_BRIDGE]}
    for name, text in {
        "kubeconfig": plane.kubeconfig_for({"token": plane.token}, server),
        "kubelet.json": json.dumps(_KUBELET | {"port": kubelet_port}),
        "network.conflist": json.dumps(network),
        "containerd.toml": _CONTAINERD,
        "Corefile": _COREFILE,
    }.items():
        (files / name).write_text(text)
    run("mke2fs", "-q", "-t", "ext4", "-d", files, folder / "config.ext4", "4M")
    return folder / "config.ext4"
