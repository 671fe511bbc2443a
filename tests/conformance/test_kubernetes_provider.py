"""A Stack manages objects in the sandbox's API server, with Pulumi's own Kubernetes provider."""

import base64
import json

import pytest

from tests.conformance.kubernetes_provider import namespace_with_provider
from tests.support.cluster import condition
from tests.support.stacks import Stacks

ACCOUNT, PASSWORD = "123456789012", "hunter2-of-the-database"


@pytest.fixture
def stacks(current_tools, cleanup, tmp_path):
    return Stacks(namespace_with_provider(current_tools, cleanup)(), tmp_path)


def program_for(namespace):
    def resource(kind, name, **fields):
        # No Deployment becomes ready in the sandbox, so the provider must not wait for that.
        annotations = {"pulumi.com/skipAwait": "true"}
        metadata = {"name": name, "namespace": namespace, "annotations": annotations}
        return {"type": f"kubernetes:{kind}", "properties": {"metadata": metadata, **fields}}

    labels = {"app": "${label}"}
    container = {"name": "web", "image": "example.com/web"}
    spec = {
        "replicas": "${replicas}",
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}},
    }
    return {
        "config": {"account": {"type": "string"}, "replicas": {"type": "integer"}},
        "resources": {
            "settings": resource("core/v1:ConfigMap", "settings", data={"account": "${account}"}),
            "login": resource("core/v1:Secret", "login", stringData={"password": "${password}"}),
            "web": resource("apps/v1:Deployment", "web", spec=spec),
        },
    }


def test_objects_are_deployed_replaced_corrected_and_destroyed(stacks):
    namespace, cluster = stacks.namespace, stacks.cluster
    settings, login = f"{namespace.core}/configmaps/settings", f"{namespace.core}/secrets/login"
    web = f"/apis/apps/v1/namespaces/{namespace.name}/deployments/web"

    stacks.secret("database", password=PASSWORD)
    password = {"type": "Secret", "secret": {"name": "database", "key": "password"}}
    name = stacks.create(
        namespace.create(program=program_for(namespace.name)),
        config={"account": ACCOUNT, "replicas": 0, "label": "one"},
        secretsRef={"password": password},
        approval="Destructive",
        driftDetection={"interval": "9000h"},
    )
    stacks.ready(name)
    assert cluster.call("GET", settings)["data"] == {"account": ACCOUNT}
    assert stacks.secret_data("login") == {"password": PASSWORD}
    assert "no drift" in stacks.flumi("drift", name).stdout

    # A Deployment's selector cannot change, so the provider replaces the Deployment.
    first = cluster.call("GET", web)["metadata"]["uid"]
    stacks.edit(name, config={"label": "two"})
    plan = stacks.plan(name)
    assert (plan["counts"], cluster.call("GET", web)["metadata"]["uid"]) == ({"replace": 1}, first)
    stacks.flumi("approve", name, plan["id"])
    assert cluster.call("GET", web)["spec"]["selector"]["matchLabels"] == {"app": "two"}

    cluster.call("DELETE", login)
    cluster.call("PATCH", settings, {"data": {"account": "by hand"}})
    report = stacks.flumi("drift", name, status=2).stdout
    assert " - gone    kubernetes:core/v1:Secret login\n" in report
    assert report.splitlines()[-2:] == [
        " ~ changed kubernetes:core/v1:ConfigMap settings",
        f'     ~ data.account: "{ACCOUNT}" => "by hand"',
    ]
    stacks.edit(name, driftDetection={"correct": True}, approval=None)
    stacks.when(name, lambda obj: condition(obj, "Drifted")["status"] == "False")
    assert cluster.call("GET", settings)["data"] == {"account": ACCOUNT}
    assert stacks.secret_data("login") == {"password": PASSWORD}

    events = cluster.call("GET", f"{namespace.core}/events")
    shown = json.dumps([stacks.get(name), stacks.records(name), events]) + report
    shown += "".join(log.read_text() for log in cluster.sandbox.logs.glob("pod_*"))
    assert PASSWORD not in shown
    assert base64.b64encode(PASSWORD.encode()).decode() not in shown

    stacks.delete(name)
    stacks.gone(name)
    assert [cluster.send("GET", path)[0] for path in (settings, login, web)] == [404] * 3
