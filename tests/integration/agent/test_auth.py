"""`flumi agent serve --auth-mode kube`, against a real API server."""

from contextlib import ExitStack
from types import SimpleNamespace

import grpc
import pytest
from grpc import StatusCode

from agent.proto import automation_pb2 as api
from tests.support.agent import ServedAgent, refusal, write_files
from tests.support.projects import project
from tests.support.waiting import eventually

AUDIENCE = "mine.test"
USE = {"apiGroups": ["auto.pulumi.com"], "resources": ["workspaces/rpc"], "verbs": ["use"]}
REVIEW = {
    "apiGroups": ["authentication.k8s.io", "authorization.k8s.io"],
    "resources": ["tokenreviews", "subjectaccessreviews"],
    "verbs": ["create"],
}


def bearer(token):
    return [("authorization", f"Bearer {token}")] if token else []


def is_allowed(agent, token):
    try:
        return bool(agent.PulumiVersion(api.PulumiVersionRequest(), metadata=bearer(token)))
    except grpc.RpcError:
        return False


def refusal_of(agent, token, rpc="PulumiVersion"):
    return refusal(getattr(agent, rpc), getattr(api, f"{rpc}Request")(), metadata=bearer(token))


@pytest.fixture(scope="module")
def guarded(cluster, new_pulumi_env, tmp_path_factory):
    """An agent that checks its callers, and tokens to call it with."""
    namespace, folder = cluster.namespace(), tmp_path_factory.mktemp("guarded")
    own, caller, stranger = (namespace.account([]) for _ in range(3))
    namespace.grant(caller, [USE | {"resourceNames": ["mine"]}])
    namespace.grant(stranger, [USE | {"resourceNames": ["another"]}])
    tokens = {
        "good": namespace.token(caller, [AUDIENCE]),
        "missing": None,
        "made up": "made-up",
        "for another audience": namespace.token(caller, ["another"]),
        "for the API server": namespace.token(caller),
        "for another workspace": namespace.token(stranger, [AUDIENCE]),
    }
    kubeconfig = folder / "kubeconfig"
    kubeconfig.write_text(cluster.plane.kubeconfig_for({"token": namespace.token(own)}, None))
    with ExitStack() as cleanup:
        agent = ServedAgent(
            write_files(folder / "workspace", project()),
            new_pulumi_env() | {"WORKSPACE_NAMESPACE": namespace.name, "WORKSPACE_NAME": "mine"},
            cleanup,
            *("--skip-install", "--host=127.0.0.1", f"--kubeconfig={kubeconfig}"),
            *("--auth-mode=kube", f"--kube-audience={AUDIENCE}"),
        )
        before_grant = refusal_of(agent, tokens["good"])
        namespace.grant(own, [REVIEW], cluster_wide=True)
        eventually(lambda: is_allowed(agent, tokens["good"]))
        yield SimpleNamespace(agent=agent, tokens=tokens, before_grant=before_grant)
        assert "Traceback" not in agent.log


def test_an_agent_that_may_not_review_tokens_names_the_rule_that_it_needs(guarded):
    assert guarded.before_grant.code() == StatusCode.UNAUTHENTICATED
    assert 'resources: ["tokenreviews"]' in guarded.before_grant.details()


def test_a_good_token_is_accepted_and_not_logged(guarded):
    assert is_allowed(guarded.agent, guarded.tokens["good"])
    assert guarded.tokens["good"][-20:] not in guarded.agent.log


@pytest.mark.parametrize("rpc", ["PulumiVersion", "Up"])
@pytest.mark.parametrize(
    ("token", "code"),
    [
        ("missing", StatusCode.UNAUTHENTICATED),
        ("made up", StatusCode.UNAUTHENTICATED),
        ("for another audience", StatusCode.UNAUTHENTICATED),
        ("for the API server", StatusCode.UNAUTHENTICATED),
        ("for another workspace", StatusCode.PERMISSION_DENIED),
    ],
)
def test_any_other_token_is_refused(guarded, rpc, token, code):
    assert refusal_of(guarded.agent, guarded.tokens[token], rpc).code() == code


def test_a_health_check_needs_no_token(guarded):
    assert guarded.agent.health() == "SERVING"
