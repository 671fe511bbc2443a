"""The Helm release of flumi in the guest's cluster."""

import json
from datetime import UTC, datetime

from tests.kubelet.cluster import PATIENCE, node_is_ready
from tests.kubelet.images import CURRENT, REPOSITORY
from tests.kubelet.stacks import claim_folder
from tests.support.cluster import Namespace, condition
from tests.support.install import CHART, RESTRICTED, helm
from tests.support.waiting import eventually


class Release:
    def __init__(self, cluster):
        self.namespace, self._installed = Namespace(cluster, "flumi-system"), None
        self._logs_read = datetime.now(UTC)
        metadata = {"name": self.namespace.name, "labels": RESTRICTED}
        cluster.call("POST", "/api/v1/namespaces", {"metadata": metadata})
        claim_folder(self.namespace)

    def helm(self, *arguments, **options):
        scope = ("--namespace", self.namespace.name, f"--timeout={PATIENCE}s")
        return helm(self.namespace.cluster, *arguments, *scope, timeout=PATIENCE + 30, **options)

    def install(self, chart=CHART, tag=CURRENT, **values):
        """Install or upgrade, unless that is what runs. Return when just two replicas are ready."""
        values["image"] = {"repository": REPOSITORY, "tag": tag}
        values["check"] = {"stateClaim": "state", "timeoutSeconds": PATIENCE, "schedule": "@yearly"}
        if self._installed != (chart, values):
            self.assert_no_new_traceback()
            self._installed = None
            command = ("upgrade", "--install", "flumi", chart, "--wait", "--values=-")
            assert "Warning" not in self.helm(*command, input=json.dumps(values)).stderr
            self._installed = (chart, values)
        eventually(self._has_two_ready_replicas, PATIENCE)

    def _has_two_ready_replicas(self):
        """An earlier case may have frozen or drained the node, which takes a while to recover."""
        ready = [(condition(pod, "Ready") or {}).get("status") for pod in self.managers()]
        return ready == ["True", "True"] and node_is_ready(self.namespace.cluster)

    def uninstall(self):
        self.assert_no_new_traceback()
        self._installed = None
        self.helm("uninstall", "flumi", "--wait", "--ignore-not-found")
        eventually(lambda: not self.managers(), PATIENCE)

    def managers(self):
        path = f"{self.namespace.core}/pods?labelSelector=app.kubernetes.io/component=manager"
        return self.namespace.cluster.call("GET", path)["items"]

    def assert_no_new_traceback(self):
        since, self._logs_read = f"--since-time={self._logs_read.isoformat()}", datetime.now(UTC)
        pods = ("--selector=app.kubernetes.io/component=manager", "--tail=-1")
        lines = self.namespace.kubectl("logs", *pods, since).stdout.splitlines()
        tracebacks = [line for line in lines if "Traceback" in line]
        assert not tracebacks, tracebacks[0]
