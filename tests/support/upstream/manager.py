"""Starts upstream's manager, with the accounts by which it and its agents trust each other."""

from tests.support.manager import Manager
from tests.support.upstream.addresses import resolving

ACCOUNT = "controller-manager"
RBAC_OBJECTS = ("clusterrole/upstream", "clusterrolebinding/upstream", "clusterrolebinding/agents")


def start_upstream(namespace, cleanup, stack_names):
    """Start a manager that can reach the pods of those Stacks, which must be in that namespace.

    The namespace must be in an UpstreamSandbox. The manager has its default settings.
    """
    sandbox = namespace.cluster.sandbox
    _create_accounts(namespace)
    services = [f"{name}-workspace.{namespace.name}" for name in stack_names]
    manager = Manager(
        sandbox,
        cleanup,
        "--metrics-secure=false",
        program=[sandbox.files.manager],
        base=(),
        wrapper=resolving(sandbox.folder, services),
        env={"POD_NAMESPACE": namespace.name, "POD_SA_NAME": ACCOUNT},
    )
    manager.process.wait_until(lambda: manager.log_text().count("Starting workers") == 4)
    return manager


def _create_accounts(namespace):
    """The manager sends a token of its account, and the agent has the API server review it."""
    rule = {"apiGroups": ["auto.pulumi.com"], "resources": ["workspaces/rpc"], "verbs": ["use"]}
    role = {"metadata": {"name": "upstream"}, "rules": [rule]}
    namespace.cluster.call("POST", "/apis/rbac.authorization.k8s.io/v1/clusterroles", role)
    namespace.kubectl("create", "serviceaccount", ACCOUNT)
    for binding, role_name, account in (
        ("upstream", "upstream", ACCOUNT),
        ("agents", "system:auth-delegator", "default"),
    ):
        subject = f"--serviceaccount={namespace.name}:{account}"
        namespace.kubectl(
            "create", "clusterrolebinding", binding, f"--clusterrole={role_name}", subject
        )
