"""Without a working cluster a page says what to do, shows nothing old, and later recovers."""

import base64

from kube.certificates import self_signed
from tests.support.commands import ROOT
from tests.support.fleet import status_with


def test_a_lost_api_server_hides_all_data_until_it_is_back(start_view, fleet, link):
    fleet.add("site")
    view = start_view("-n", fleet.name, f"--kubeconfig={link.kubeconfig}")
    paths = ("/", "/graph", f"/stacks/{fleet.name}/site")
    assert all("Ready" in view.page(path).text for path in paths)
    link.blocked = "/"
    for path in paths:
        page = view.when(path, "The API server does not answer")
        assert (page.status, "Ready" in page.text) == (503, False)
    link.blocked = None
    assert all("Ready" in view.page(path).text for path in paths)


def test_a_watch_that_goes_silent_is_not_trusted_for_long(start_view, fleet, link):
    fleet.add("site")
    view = start_view("-n", fleet.name, f"--kubeconfig={link.kubeconfig}")
    for _ in range(3):
        view.page("/")
    assert link.count("GET", "stacks?labelSelector=&limit") == 1
    link.watches_flow.clear()
    fleet.set_status("site", status_with("UpdateConflict", holds="Stalled"))
    view.when("/", "Failures 1")


def test_an_expired_token_is_replaced_by_the_next_login(start_view, fleet, write_kubeconfig):
    fleet.add("site")
    kubeconfig = write_kubeconfig({"token": "expired"})
    view = start_view("-n", fleet.name, f"--kubeconfig={kubeconfig}")
    assert "Log in to the cluster again" in view.page("/", status=401).text
    write_kubeconfig().replace(kubeconfig)
    view.when("/", "1 Stack")


def test_a_refused_certificate_is_replaced_by_the_next_login(own_cluster, start_view, tmp_path):
    plane = own_cluster.plane
    kubeconfig = tmp_path / "kubeconfig"

    def log_in(identity):
        certificate, key = (base64.b64encode(pem).decode() for pem in identity)
        user = {"client-certificate-data": certificate, "client-key-data": key}
        kubeconfig.write_text(plane.kubeconfig_for(user))

    trusted = self_signed("ann")
    (tmp_path / "ca.crt").write_bytes(trusted.certificate)
    own_cluster.kubectl(
        "create", "clusterrolebinding", "ann", "--clusterrole=cluster-admin", "--user=ann"
    )
    own_cluster.sandbox.processes["kube-apiserver"].kill()
    plane.start_api_server(f"--client-ca-file={tmp_path}/ca.crt")
    log_in(self_signed("ann"))
    view = start_view(f"--kubeconfig={kubeconfig}")
    assert "Your login has expired" in view.page("/", status=401).text
    log_in(trusted)
    view.when("/", "User ann")


def test_a_missing_crd_is_named_until_it_is_installed(own_cluster, start_view):
    own_cluster.kubectl("delete", "crd", "stacks.pulumi.com")
    view = start_view(env=own_cluster.sandbox.environment)
    assert "docs/guides/install.md" in view.when("/", "CRDs are not installed").text
    own_cluster.kubectl("create", "-f", ROOT / "manifests/crds/stacks.pulumi.com.yaml")
    view.when("/", "There is no Stack yet")


def test_a_log_that_cannot_be_read_is_not_called_live(start_view, fleet, link):
    running = status_with("StackProcessing", currentUpdate={"name": "up-1", "type": "up"})
    fleet.add("site", running)
    view = start_view("-n", fleet.name, f"--kubeconfig={link.kubeconfig}")
    path = f"/stacks/{fleet.name}/site/runs/up-1"
    assert "Live" in view.page(path).text
    link.blocked = "/pods/"
    assert "Live" not in view.when(path, "The pod's log cannot be read").text
    link.blocked = None
    view.when(path, "Live")
