"""Runs etcd, kube-apiserver and kube-controller-manager on loopback.

Other users of the machine can reach loopback too, so etcd requires a client certificate and the API
server requires a token.
"""

import base64
import http.client
import secrets
import ssl
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import yaml

from flumi.sandbox.folder import KUBECONFIG_MARK
from flumi.sandbox.ports import reserve_port
from flumi.sandbox.processes import Process
from kube.certificates import self_signed

Start = Callable[[str, Sequence[str]], Process]

_NAME = "flumi-sandbox"


class ControlPlane:
    def __init__(
        self, folder: Path, start: Start, cleanup: ExitStack, more_addresses: Sequence[str] = ()
    ) -> None:
        """Reserve the ports, and write the credentials and a kubeconfig into `folder`.

        `more_addresses` are further IP addresses by which clients know the API server.
        """
        self.port = reserve_port(cleanup)
        self._etcd_port = reserve_port(cleanup)
        self._peer_port = reserve_port(cleanup)
        self.server = f"https://127.0.0.1:{self.port}"
        self.token = secrets.token_hex(24)
        self.certificate = folder / "tls.crt"
        self.kubeconfig = folder / "kubeconfig"
        self._folder = folder
        self._start = start
        self._key = folder / "tls.key"
        identity = self_signed(_NAME, more_addresses)
        self.certificate.write_bytes(identity.certificate)
        self._key.write_bytes(identity.key)
        (folder / "tokens.csv").write_text(f"{self.token},admin,admin,system:masters\n")
        self.kubeconfig.touch(0o600)
        self.kubeconfig.write_text(self.kubeconfig_for({"token": self.token}))

    def kubeconfig_for(self, user: dict[str, str], server: str | None = None) -> str:
        authority = base64.b64encode(self.certificate.read_bytes()).decode()
        cluster = {"server": server or self.server, "certificate-authority-data": authority}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": _NAME,
            "clusters": [{"name": _NAME, "cluster": cluster}],
            "users": [{"name": _NAME, "user": user}],
            "contexts": [{"name": _NAME, "context": {"cluster": _NAME, "user": _NAME}}],
        }
        return KUBECONFIG_MARK + yaml.safe_dump(config)

    def start_etcd(self) -> None:
        clients = f"https://127.0.0.1:{self._etcd_port}"
        peers = f"https://127.0.0.1:{self._peer_port}"
        flags: dict[str, object] = {
            "data-dir": self._folder / "etcd",
            "listen-client-urls": clients,
            "advertise-client-urls": clients,
            "listen-peer-urls": peers,
            "initial-advertise-peer-urls": peers,
            "initial-cluster": f"default={peers}",
            "unsafe-no-fsync": "true",  # The data is thrown away at exit.
            "heartbeat-interval": 10,  # Even a single member waits for an election.
            "election-timeout": 100,
            "logger": "zap",
        }
        for side in ("", "peer-"):
            flags[f"{side}cert-file"] = self.certificate
            flags[f"{side}trusted-ca-file"] = self.certificate
            flags[f"{side}key-file"] = self._key
            flags[f"{side}client-cert-auth"] = "true"
        etcd = self._start("etcd", _as_arguments(flags))
        etcd.wait_until(lambda: self._answers(self._etcd_port, "/health"))

    def start_api_server(self, *more_flags: str) -> Process:
        flags = {
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": self.port,
            "endpoint-reconciler-type": "none",
            "etcd-servers": f"https://127.0.0.1:{self._etcd_port}",
            "etcd-cafile": self.certificate,
            "etcd-certfile": self.certificate,
            "etcd-keyfile": self._key,
            "tls-cert-file": self.certificate,
            "tls-private-key-file": self._key,
            "token-auth-file": self._folder / "tokens.csv",
            "authorization-mode": "RBAC",
            "service-account-issuer": "https://kubernetes.default.svc",
            "service-account-key-file": self.certificate,
            "service-account-signing-key-file": self._key,
            "kubelet-client-certificate": self.certificate,
            "kubelet-client-key": self._key,
            "kubelet-certificate-authority": self.certificate,
            "service-cluster-ip-range": "10.96.0.0/16",
        }
        api_server = self._start("kube-apiserver", [*_as_arguments(flags), *more_flags])
        for path in ("/readyz", "/api/v1/namespaces/default"):
            api_server.wait_until(lambda: self._answers(self.port, path))  # noqa: B023
        return api_server

    def start_controller_manager(self, *more_flags: str) -> Callable[[], None]:
        """Start kube-controller-manager. Return a function that waits until it is working."""
        flags = {
            "kubeconfig": self.kubeconfig,
            "controllers": "clusterrole-aggregation,disruption,garbagecollector,job,namespace,"
            "resourcequota,serviceaccount",
            "secure-port": 0,
            "leader-elect": "false",
        }
        process = self._start("kube-controller-manager", [*_as_arguments(flags), *more_flags])
        first_object_it_creates = "/api/v1/namespaces/default/serviceaccounts/default"
        return lambda: process.wait_until(lambda: self._answers(self.port, first_object_it_creates))

    def _answers(self, port: int, path: str) -> bool:
        tls = ssl.create_default_context(cafile=self.certificate)
        tls.load_cert_chain(self.certificate, self._key)
        headers = {"Authorization": f"Bearer {self.token}"} if port == self.port else {}
        connection = http.client.HTTPSConnection("127.0.0.1", port, timeout=5, context=tls)
        return answers_ok(connection, path, headers)


def answers_ok(connection: http.client.HTTPConnection, path: str, headers: dict[str, str]) -> bool:
    with closing(connection):
        try:
            connection.request("GET", path, headers=headers)
            return connection.getresponse().status == 200
        except (OSError, http.client.HTTPException):
            return False


def _as_arguments(flags: dict[str, object]) -> list[str]:
    return [f"--{name}={value}" for name, value in flags.items()]
