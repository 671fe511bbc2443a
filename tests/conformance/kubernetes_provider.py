"""A sandbox whose Stacks manage its own objects, with Pulumi's Kubernetes provider."""

import shutil
import sys
from pathlib import Path

from flumi.sandbox.sandbox import Sandbox
from tests.support.cluster import Cluster

PROVIDER = Path(sys.prefix, "conformance/kubernetes")


def namespace_with_provider(tools, cleanup):
    """Start the sandbox, and return a function that makes a namespace in it.

    The provider acts as the pod's service account, which may edit that namespace.
    """
    sandbox = cleanup.enter_context(Sandbox(tools))
    install_provider(sandbox)
    return lambda: editable_by_pods(Cluster(sandbox).namespace())


def install_provider(sandbox):
    assert PROVIDER.exists(), "run `make conformance`"
    plugins = Path(sandbox.variables["PULUMI_HOME"], "plugins")
    shutil.copytree(PROVIDER, plugins / "resource-kubernetes-v4.24.0")


def editable_by_pods(namespace):
    namespace.cluster.kubectl(
        *("create", "rolebinding", "deployer", f"--namespace={namespace.name}"),
        *("--clusterrole=edit", f"--serviceaccount={namespace.name}:default"),
    )
    return namespace
