"""The chart and the plain manifests, checked without an API server."""

import json
import tomllib

import pytest
import yaml
from lupa.lua51 import LuaRuntime

from controllers.api.signatures import POLICY_NAME
from controllers.api.workspace_pods import LABELS
from controllers.stack.model.workspace_defaults import WorkspaceDefaults
from flumi.sandbox.node.containers import expand
from manifests.generate import generated_files
from tests.support.commands import ROOT, run
from tests.support.install import CHART, MANIFESTS, overlay, rendered

NO_TEST = "--set=check.helmTest=false"
VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]


def built(folder):
    objects = yaml.load_all(run("kubectl", "kustomize", folder).stdout, yaml.CSafeLoader)
    return {(obj["kind"], obj["metadata"]["name"]): obj for obj in objects}


@pytest.fixture(scope="module")
def plain():
    return built(MANIFESTS / "install")


@pytest.fixture(scope="module")
def default_chart():
    return rendered({})


def container_of(objects):
    return objects["Deployment", "flumi"]["spec"]["template"]["spec"]["containers"][0]


def test_what_is_generated_is_current():
    for path, text in generated_files():
        assert path.read_text() == text, "run `make generate`"


def test_both_installs_are_the_same_objects(plain):
    namespace = ("Namespace", "flumi-system")
    assert plain == rendered({}, NO_TEST) | {namespace: plain[namespace]}
    assert container_of(plain)["image"] == f"flumi:{VERSION}"


def test_the_chart_passes_helms_lint():
    assert "0 chart(s) failed" in run("helm", "lint", "--strict", CHART).stdout


def test_the_advertised_address_is_the_services(default_chart):
    objects = default_chart
    container, service = container_of(objects), objects["Service", "flumi"]["spec"]
    assert "--program-fs-adv-addr=flumi.$(POD_NAMESPACE).svc" in container["args"]
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    assert {p["port"]: ports[p["targetPort"]] for p in service["ports"]} == {80: 9090, 8383: 8383}
    assert (
        service["selector"]
        == objects["Deployment", "flumi"]["spec"]["template"]["metadata"]["labels"]
    )


def test_an_overlay_moves_the_image_and_the_namespace_everywhere(tmp_path):
    image = {"name": "flumi", "newName": "registry.example.com/flumi", "newTag": "x"}
    objects = built(overlay(tmp_path, "install", "tester", images=[image], namespace="other"))
    text = json.dumps(list(objects.values()))
    assert (text.count("registry.example.com/flumi:x"), text.count(f"flumi:{VERSION}")) == (3, 0)
    assert "flumi-system" not in text


def test_values_reach_the_pod():
    digest, tolerations = "sha256:" + "a" * 64, [{"operator": "Exists"}]
    values = {"image": {"digest": digest}, "replicas": 1, "privateArtifacts": False}
    values |= {"nodeSelector": {"a": "b"}, "tolerations": tolerations, "extraArgs": ["--x=a: b"]}
    objects = rendered(values | {"resources": {"limits": {"memory": "1Gi"}}})
    pod, container = (
        objects["Deployment", "flumi"]["spec"]["template"]["spec"],
        container_of(objects),
    )
    assert container["image"] == container["env"][0]["value"] == f"flumi@{digest}"
    assert (pod["nodeSelector"], pod["tolerations"]) == ({"a": "b"}, tolerations)
    assert (container["args"][-1], container["resources"]["limits"]) == (
        "--x=a: b",
        {"memory": "1Gi"},
    )
    assert "--private-artifacts" not in container["args"]
    assert ("PodDisruptionBudget", "flumi") not in objects


def test_the_debug_address_is_open_but_in_no_service(plain):
    assert "--program-fs-debug-addr=127.0.0.1:9091" in container_of(plain)["args"]
    assert "9091" not in json.dumps([plain["Service", "flumi"], container_of(plain)["ports"]])
    assert "debug" not in str(container_of(rendered({"debugPort": 0}))["args"])


def test_workspace_defaults_reach_the_manager_as_they_were_written():
    defaults = {"env": [{"name": "A", "value": '$(POD_NAMESPACE) "$$"'}], "labels": {"a": "b"}}
    argument = container_of(rendered({"workspaces": defaults}))["args"][-1]
    flag, _, value = expand(argument, {"POD_NAMESPACE": "wrong"}).partition("=")
    assert (flag, json.loads(value)) == ("--workspace-defaults", defaults)


def test_the_chart_knows_every_workspace_default():
    schema = json.loads((CHART / "values.schema.json").read_text())["properties"]["workspaces"]
    assert list(schema["properties"]) == list(WorkspaceDefaults().model_dump(by_alias=True))


def test_assigned_user_ids_leave_every_pod_open():
    objects = rendered({"assignedUserIds": True, "check": {"schedule": "@daily"}})
    text = json.dumps(list(objects.values()))
    assert text.count('"runAsNonRoot": true') == 3
    assert not [key for key in ("runAsUser", "runAsGroup", "fsGroup") if f'"{key}": 1000' in text]
    assert "--assigned-user-ids" in container_of(objects)["args"]


@pytest.mark.parametrize(
    "setting",
    [
        "workspaces.nodeselector.a=b",
        "replicaCount=3",
        "image.pullPolicy=Sometimes",
        "watchNamespace=A,b=c",
    ],
)
def test_the_schema_refuses_a_mistaken_value(setting):
    done = run("helm", "template", CHART, "--set", setting, check=False)
    assert done.returncode == 1
    assert "schema" in done.stderr


def rights_in(objects):
    bound = {obj["roleRef"]["name"] for obj in objects.values() if "roleRef" in obj}
    rules = (
        rule for (_, name), obj in objects.items() if name in bound for rule in obj.get("rules", ())
    )
    return {(resource, verb) for r in rules for resource in r["resources"] for verb in r["verbs"]}


def test_an_install_without_stacks_has_rights_for_programs_only():
    alone = {resource for resource, _ in rights_in(rendered({"stacks": False}, NO_TEST))}
    assert alone == {"programs", "programs/status", "events", "leases"}


def test_an_install_for_one_namespace_has_no_cluster_wide_objects():
    values = {"watchNamespace": "team", "crds": {"install": False}, "rbac": {"aggregate": False}}
    namespaces = {obj["metadata"].get("namespace") for obj in rendered(values).values()}
    assert namespaces == {"team", "flumi-system"}


@pytest.mark.parametrize(
    ("values", "version", "actions"),
    [
        ({}, "1.30.1-eks", [["Warn"]] * 2),
        ({"crds": {"unknownKeys": None}}, "1.34.0", [["Warn"]] * 2),
        ({"crds": {"unknownKeys": "Ignore"}}, "1.34.0", []),
        ({}, "1.29.0", []),
    ],
)
def test_unknown_keys_are_warned_of_where_kubernetes_can(values, version, actions):
    specs = (obj.get("spec", {}) for obj in rendered(values, f"--kube-version={version}").values())
    bindings = {
        spec["policyName"]: spec["validationActions"] for spec in specs if "policyName" in spec
    }
    assert bindings.pop(POLICY_NAME, None) == (None if version == "1.29.0" else ["Deny"])
    assert list(bindings.values()) == actions


def test_the_history_is_a_setting():
    history = {"runsKept": 50, "destroyRecordRetention": "48h"}
    flags = ["--runs-kept=50", "--destroy-record-retention=48h"]
    assert container_of(rendered({"history": history}))["args"][-2:] == flags


@pytest.mark.parametrize("flag", ["--kube-version=1.29.0", "--set=crds.install=false"])
def test_the_chart_fails_if_it_cannot_deny_unknown_keys_as_asked(flag):
    done = run("helm", "template", CHART, "--set=crds.unknownKeys=Deny", flag, check=False)
    assert "needs crds.install and Kubernetes 1.30" in done.stderr


def admits(policy, namespace, namespace_labels, pod_labels, port):
    """Evaluate the NetworkPolicy features that flumi uses. No network plugin runs in the tests."""

    def matches(selector, labels):
        return selector.get("matchLabels", {}).items() <= labels.items()

    def is_peer(peer):
        labels = namespace_labels | {"kubernetes.io/metadata.name": namespace}
        own = {"matchLabels": {"kubernetes.io/metadata.name": policy["metadata"]["namespace"]}}
        in_namespace = matches(peer.get("namespaceSelector", own), labels)
        return in_namespace and matches(peer.get("podSelector", {}), pod_labels)

    return any(
        {"port": port} in rule.get("ports", [{"port": port}]) and any(map(is_peer, rule["from"]))
        for rule in policy["spec"]["ingress"]
    )


def test_the_managers_policy_admits_workspace_pods_and_scrapers(plain):
    ours = plain["NetworkPolicy", "flumi"]
    assert admits(ours, "team", {}, LABELS, "artifacts")
    assert not admits(ours, "team", {}, {"app": "web"}, "artifacts")
    assert admits(ours, "monitoring", {}, {}, "metrics")


def test_the_policy_for_flux_admits_workspace_pods_of_namespaces_that_opt_in():
    (policy,) = built(MANIFESTS / "install/flux-access").values()
    opted_in = {"pulumi.com/flux-access": "true"}
    assert admits(policy, "team", opted_in, LABELS, "http")
    assert not admits(policy, "team", {}, LABELS, "http")
    assert not admits(policy, "team", opted_in, {"app": "web"}, "http")
    assert admits(policy, "flux-system", {}, {"app": "kustomize-controller"}, "http")


@pytest.mark.parametrize(("version", "has_policy"), [("1.29.0", False), ("1.30.0", True)])
def test_the_role_for_receivers_has_its_policy_where_kubernetes_can(version, has_policy):
    values = {"flux": {"allowReceivers": True, "namespace": "gitops"}}
    objects = rendered(values, f"--kube-version={version}")
    (subject,) = objects["ClusterRoleBinding", "flumi-flux-receivers"]["subjects"]
    assert (subject["namespace"], subject["name"]) == ("gitops", "notification-controller")
    assert (("ValidatingAdmissionPolicyBinding", "flumi-flux-receivers") in objects) == has_policy


def test_an_install_for_one_namespace_refuses_the_role_for_receivers():
    flags = ("--set=flux.allowReceivers=true", "--set=watchNamespace=team")
    done = run("helm", "template", CHART, *flags, check=False)
    assert "apply manifests/install/flux-receivers instead" in done.stderr


def test_every_tool_is_told_to_keep_the_crds(default_chart):
    crds = [obj for (kind, _), obj in default_chart.items() if kind == "CustomResourceDefinition"]
    assert len(crds) == 6
    for crd in crds:
        assert crd["metadata"]["annotations"] == {
            "helm.sh/resource-policy": "keep",
            "kustomize.toolkit.fluxcd.io/prune": "disabled",
            "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
            "argocd.argoproj.io/sync-wave": "-1",
        }


def test_the_flux_add_on_names_this_chart_and_gives_it_valid_values():
    add_on, chart = built(MANIFESTS / "flux"), yaml.safe_load((CHART / "Chart.yaml").read_text())
    release = add_on["HelmRelease", "flumi"]["spec"]
    assert release["chart"]["spec"]["version"] == chart["version"] == chart["appVersion"] == VERSION
    assert tuple(release["chart"]["spec"]["sourceRef"].values()) in add_on
    secret = add_on["ExternalSecret", "pulumi-access-token"]["spec"]
    wanted = {"name": secret["target"]["name"], "key": secret["data"][0]["secretKey"]}
    test = rendered(release["values"])["Pod", "flumi-test"]["spec"]["containers"][0]
    assert wanted.items() <= test["env"][-1]["valueFrom"]["secretKeyRef"].items()


def test_the_argo_cd_application_names_this_chart_and_gives_it_valid_values():
    source = yaml.safe_load((MANIFESTS / "argocd/application.yaml").read_text())["spec"]["source"]
    assert ROOT / source["path"] == CHART
    assert container_of(rendered(source["helm"]["valuesObject"]))["image"].startswith("registry.")


@pytest.mark.parametrize(
    ("observed", "spec", "conditions", "expected"),
    [
        (-1, {}, {}, "Progressing"),
        (1, {}, {"Ready": "True"}, "Progressing"),
        (2, {}, {"Ready": "True"}, "Healthy"),
        (2, {}, {"Ready": "False", "Reconciling": "True"}, "Progressing"),
        (2, {}, {"Ready": "False", "Stalled": "True"}, "Degraded"),
        (2, {"suspend": True}, {"Ready": "False"}, "Suspended"),
        (2, {"approval": "Always"}, {"Ready": "False"}, "Suspended"),
    ],
)
def test_argo_cds_health_checks(observed, spec, conditions, expected):
    scripts = yaml.safe_load((MANIFESTS / "argocd/health.yaml").read_text())["data"]
    why = {"message": "why", "reason": "AwaitingApproval" if "approval" in spec else "Other"}
    listed = [{"type": kind, "status": holds, **why} for kind, holds in conditions.items()]
    status = {"observedGeneration": observed} | ({"conditions": listed} if listed else {})
    obj = {"metadata": {"generation": 2}, "status": status} | ({"spec": spec} if spec else {})
    for kind in ("Program", "Stack"):
        lua = LuaRuntime()
        lua.execute("string = nil")  # As in Argo CD.
        lua.globals().obj = lua.table_from(obj, recursive=True)
        health = lua.execute(scripts[f"resource.customizations.health.pulumi.com_{kind}"])
        assert (health.status, health.message == "why") == (expected, observed == 2)
