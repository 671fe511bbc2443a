"""Installs flumi as it is shipped. No Deployment controller runs, so a test starts the replicas."""

import json
from contextlib import ExitStack, contextmanager

import yaml

from flumi.sandbox.node.containers import expand
from tests.support.cluster import Namespace
from tests.support.commands import ROOT, run
from tests.support.manager import Manager

MANIFESTS = ROOT / "manifests"
CHART = MANIFESTS / "chart"
RESTRICTED = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
STRICTLY = ("--server-side", "--force-conflicts", "--validate=strict", "--warnings-as-errors")


def helm(cluster, *arguments, **options):
    homes = {
        f"HELM_{kind}_HOME": f"{cluster.sandbox.folder}/helm"
        for kind in ("CACHE", "CONFIG", "DATA")
    }
    return run("helm", *arguments, env=cluster.sandbox.environment | homes, **options)


def rendered(values, *flags, **options):
    """The chart's objects, by kind and name."""
    command = ("helm", "template", "flumi", CHART, "--namespace=flumi-system", "--values=-", *flags)
    text = run(*command, input=json.dumps(values), **options).stdout
    objects = filter(None, yaml.load_all(text, yaml.CSafeLoader))
    return {(obj["kind"], obj["metadata"]["name"]): obj for obj in objects}


def with_kustomize(cluster, folder=MANIFESTS / "install"):
    cluster.kubectl("apply", *STRICTLY, "--kustomize", folder)
    return Namespace(cluster, "flumi-system")


def in_one_namespace(cluster, **values):
    namespace = cluster.namespace(**RESTRICTED)
    values |= {
        "watchNamespace": namespace.name,
        "crds": {"install": False},
        "rbac": {"aggregate": False} | values.get("rbac", {}),
        "check": {"stateClaim": "state"},
    }
    command = ("install", "flumi", CHART, "--namespace", namespace.name, "--values=-")
    assert "Warning" not in helm(cluster, *command, input=json.dumps(values)).stderr
    return namespace


def shipped_pod(namespace):
    path = f"/apis/apps/v1/namespaces/{namespace.name}/deployments/flumi"
    return namespace.cluster.call("GET", path)["spec"]["template"]


def shipped_manager(namespace, cleanup):
    """With the Deployment's account, variables and arguments, but on loopback."""
    pod = shipped_pod(namespace)["spec"]
    (container,), account = pod["containers"], pod["serviceAccountName"]
    fields = {"metadata.namespace": namespace.name, "spec.serviceAccountName": account}
    env = {
        entry["name"]: entry.get("value") or fields[entry["valueFrom"]["fieldRef"]["fieldPath"]]
        for entry in container["env"]
    }
    assert container["command"] == ["flumi", "manager"]
    return Manager(
        namespace.cluster.sandbox,
        cleanup,
        "--program-fs-adv-addr=",
        "--program-fs-debug-addr=127.0.0.1:0",
        base=[expand(word, env) for word in container["args"]],
        kubeconfig=namespace.kubeconfig_of(account),
        env=env,
    ).ready()


@contextmanager
def managed_namespace(cluster, **values):
    """A namespace with the chart installed with those values, and its manager running."""
    with ExitStack() as cleanup:
        namespace = in_one_namespace(cluster, **values)
        namespace.manager = shipped_manager(namespace, cleanup)
        yield namespace


def overlay(folder, *bases, **fields):
    """A user's kustomization over ours. kustomize takes no absolute paths."""
    up = "../" * (len(folder.resolve().parts) - 1)
    resources = [f"{up}{str(MANIFESTS / base).lstrip('/')}" for base in bases]
    (folder / "kustomization.yaml").write_text(json.dumps({"resources": resources, **fields}))
    return folder
