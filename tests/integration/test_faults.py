"""The manager's behaviour when the API server, a watch, a credential or a permission fails."""

import asyncio
import json
import signal
import time
from contextlib import ExitStack, closing

import pytest
from structlog.testing import capture_logs

import kube.client
import kube.paging
from fileserver.programs import PROGRAMS, Program
from flumi.resources import bundled
from flumi.sandbox.sandbox import Sandbox
from kube import connection
from kube.client import connect
from kube.informer import Informer
from tests.support.cluster import PROGRAM_RULES, Cluster
from tests.support.manager import Manager, request
from tests.support.projects import Gate
from tests.support.servers import http_server
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def breakable(tools):
    """A cluster that a test may break. The test repairs it, and deletes its Programs."""
    with Sandbox(tools, manager=False) as sandbox:
        yield Cluster(sandbox)


def test_a_crd_installed_late_is_waited_for(breakable, cleanup):
    breakable.kubectl("delete", "-f", bundled("manifests/crds/programs.pulumi.com.yaml"))
    manager = Manager(breakable.sandbox, cleanup)
    eventually(lambda: manager.logged("does not serve programs.pulumi.com; install its CRD"))
    assert "install its CRD" in request(f"{manager.probes}/readyz").text
    assert (manager.probe("/readyz"), manager.probe("/healthz")) == (503, 200)
    assert manager.get("programs/default/a/1").status == 503
    breakable.kubectl("apply", "-f", bundled("manifests/crds/programs.pulumi.com.yaml"))
    manager.ready()
    namespace = breakable.namespace()
    name, artifact = namespace.publish()
    cleanup.callback(namespace.delete, name)
    assert request(artifact["url"]).status == 200


def test_all_is_served_while_the_api_server_is_down_and_caught_up_after(breakable, cleanup):
    manager = Manager(breakable.sandbox, cleanup)
    here, there = breakable.namespace(), breakable.namespace()
    (edited, before), (deleted, doomed) = here.publish(), there.publish()
    cleanup.callback(here.delete, edited)

    breakable.sandbox.processes["kube-apiserver"].kill()
    eventually(lambda: manager.logged("cannot follow changes"))
    for artifact in (before, doomed):
        assert request(artifact["url"]).digest == artifact["digest"]
    unknown = manager.get(f"programs/{here.name}/unknown/latest.tar.gz")
    assert (unknown.status, unknown.headers["Retry-After"]) == (503, "2")
    assert (manager.probe("/readyz"), manager.probe("/healthz")) == (200, 200)

    manager.signal(signal.SIGSTOP)  # So that it misses the changes.
    breakable.plane.start_api_server()
    here.edit(edited, "2")
    there.delete(deleted)
    manager.signal(signal.SIGCONT)
    after = here.artifact(edited)
    assert request(after["url"]).digest == after["digest"] != before["digest"]
    assert request(doomed["url"]).status == 404
    assert manager.metric("programs_active") == 1


def test_an_expired_watch_is_followed_by_a_new_list(namespace, start_manager, link):
    manager = start_manager("--watch-timeout=1s", kubeconfig=link.kubeconfig)
    name, artifact = namespace.publish()
    link.drops_events = True
    namespace.delete(name)
    link.expire_next_watch = True
    eventually(lambda: manager.logged("the watch expired"))
    eventually(lambda: manager.metric("programs_active") == 0)
    assert request(artifact["url"]).status == 404
    link.drops_events = False
    link.expire_next_watch = True
    namespace.publish()


async def test_a_watch_that_goes_silent_is_replaced(namespace, link, monkeypatch):
    monkeypatch.setattr(kube.client, "_WATCH_GRACE_SECONDS", 0.5)
    name = namespace.create(program={})
    async with connect(str(link.kubeconfig)) as client:
        programs = Informer(
            client, PROGRAMS, Program.from_object, namespace=namespace.name, watch_seconds=1
        )

        def go_silent_and_edit():
            eventually(lambda: link.count("GET", "watch=true"))
            link.watch_epoch += 1
            namespace.edit(name, "2")
            eventually(lambda: programs.records[namespace.name, name].generation == 2)
            return eventually(lambda: "no answer in time" in str(logs))

        with capture_logs() as logs:
            watching = asyncio.create_task(programs.run())
            try:
                assert await asyncio.to_thread(go_silent_and_edit)
            finally:
                watching.cancel()
                await asyncio.wait([watching])


async def test_a_list_of_several_pages_is_read_whole(cluster, namespace, monkeypatch):
    monkeypatch.setattr(kube.paging, "_FIRST_SIZE", 2)
    names = {namespace.create(program={}) for _ in range(5)}
    async with connect(str(cluster.plane.kubeconfig)) as client:
        programs = Informer(client, PROGRAMS, Program.from_object, namespace=namespace.name)
        watching = asyncio.create_task(programs.run())
        await programs.synced.wait()
        watching.cancel()
        await asyncio.wait([watching])
    assert {key.name for key in programs.records} == names


def test_a_quiet_watch_is_renewed_without_listing_or_polling(namespace, start_manager, link):
    manager = start_manager(
        "--watch-timeout=1s", "--kube-api-timeout=2s", kubeconfig=link.kubeconfig
    )
    name, _ = namespace.publish()
    eventually(lambda: link.count("GET", "watch=true") >= 4)
    namespace.edit(name, "2")
    assert request(namespace.artifact(name)["url"]).status == 200
    assert link.count("GET", "/programs") - link.count("GET", "watch=true") == 1
    assert not manager.logged("cannot follow")


def test_a_rotated_token_is_picked_up(
    namespace, start_manager, write_kubeconfig, link, cleanup, tmp_path
):
    old_token, new_token = (namespace.token(namespace.account(PROGRAM_RULES)) for _ in range(2))
    revoked = set()

    def forward(handler):
        # The API server would accept a deleted account's token for ten more seconds.
        if handler.headers["Authorization"].removeprefix("Bearer ") in revoked:
            handler.headers.replace_header("Authorization", "Bearer revoked")
        link.forward(handler)

    token_file = tmp_path / "token"
    token_file.write_text(old_token + "\n")
    server = cleanup.enter_context(http_server(forward))
    kubeconfig = write_kubeconfig({"tokenFile": "token"}, server)
    manager = start_manager("--leader-elect", kubeconfig=kubeconfig)
    name, _ = namespace.publish()

    token_file.write_text(new_token + "\n")
    revoked.add(old_token)
    namespace.edit(name, "2")
    assert namespace.artifact(name)["revision"].startswith("2@")
    assert manager.metric("rest_client_requests_total", code="401") >= 1
    assert not manager.logged(old_token[-20:])


def test_a_missing_rbac_rule_is_named_and_waited_for(namespace, start_manager, write_kubeconfig):
    account = namespace.account([])
    manager = start_manager(kubeconfig=write_kubeconfig({"token": namespace.token(account)}))
    name = namespace.create(program={})
    rule = (
        'the missing RBAC rule is {{apiGroups: ["pulumi.com"], resources: ["{}"], verbs: ["{}"]}}'
    )
    eventually(lambda: manager.logged(rule.format("programs", "list")))
    assert manager.probe("/readyz") == 503

    namespace.grant(account, [PROGRAM_RULES[0], PROGRAM_RULES[2]])
    (event,) = eventually(lambda: namespace.events(name, "StatusWriteFailed"))
    assert rule.format("programs/status", "patch") in event["message"]
    assert manager.metric("controller_runtime_reconcile_errors_total") >= 1
    namespace.grant(account, PROGRAM_RULES)
    assert request(namespace.artifact(name)["url"]).status == 200


def test_a_restart_writes_nothing_unless_the_address_changed(namespace, start_manager):
    names = [namespace.create(program={}) for _ in range(5)]
    names.append(namespace.create())  # This one stalls.

    def listed():
        return namespace.cluster.call("GET", namespace.programs)["items"]

    def run_until_settled(address):
        manager = start_manager(f"--program-fs-adv-addr={address}").ready()
        eventually(lambda: str(listed()).count(f"//{address}/") == 5)
        passes = "controller_runtime_reconcile_total"
        eventually(lambda: manager.metric(passes, result="success") >= len(names))
        writes = manager.metric("rest_client_requests_total", method="PATCH")
        namespace.settled(names[-1])
        manager.stop()
        return writes, [
            item["status"].get("artifact", {}).get("lastUpdateTime") for item in listed()
        ]

    _, times = run_until_settled("first")
    assert run_until_settled("first") == (0, times)
    writes, times_after_move = run_until_settled("second")
    assert (writes > 0, times_after_move) == (True, times)


def test_two_managers_without_election_do_not_fight_without_end(namespace, start_manager):
    managers = [start_manager(f"--program-fs-adv-addr={address}") for address in "ab"]
    managers = [manager.ready() for manager in managers]
    namespace.create(program={})
    eventually(lambda: any(manager.logged("--leader-elect") for manager in managers))
    assert max(m.metric("rest_client_requests_total", method="PATCH") for m in managers) < 30


async def test_a_hanging_credential_plugin_holds_up_no_request(
    cluster, write_kubeconfig, tmp_path, monkeypatch
):
    gate, version = Gate(tmp_path / "gate"), "client.authentication.k8s.io/v1"
    answer = {
        "apiVersion": version,
        "kind": "ExecCredential",
        "status": {"token": cluster.plane.token},
    }
    script = f"cd {tmp_path}; test -e once && cat gate; touch once; echo '{json.dumps(answer)}'"
    user = {"exec": {"apiVersion": version, "command": "sh", "args": ["-c", script]}}
    async with connect(str(write_kubeconfig(user))) as client:
        monkeypatch.setattr(connection, "_TOKEN_MAX_AGE_SECONDS", 0)
        async with asyncio.timeout(20):
            assert (await client.discover("pulumi.com"))["name"] == "pulumi.com"
        monkeypatch.undo()

        def let_it_end():
            with gate.reached():
                pass

        await asyncio.to_thread(let_it_end)
        await client._connection.authorization(refused=True)


def test_a_real_429_is_waited_out(cluster, namespace, start_manager, cleanup):
    """API Priority and Fairness has one seat for the manager's writes, and the test takes it."""
    account, api = namespace.account(PROGRAM_RULES), "/apis/flowcontrol.apiserver.k8s.io/v1"
    named = {"name": namespace.name}
    one_seat = {"nominalConcurrencyShares": 0, "borrowingLimitPercent": 0}
    level = {"type": "Limited", "limited": one_seat | {"limitResponse": {"type": "Reject"}}}
    subject = {"name": account, "namespace": namespace.name}
    writes = {"verbs": ["patch"], "apiGroups": ["*"], "resources": ["*"], "namespaces": ["*"]}
    rule = {"subjects": [{"kind": "ServiceAccount", "serviceAccount": subject}]}
    schema = {"priorityLevelConfiguration": named, "rules": [rule | {"resourceRules": [writes]}]}
    for plural, spec in (("prioritylevelconfigurations", level), ("flowschemas", schema)):
        cluster.call("POST", f"{api}/{plural}", {"metadata": named, "spec": spec})
        cleanup.callback(cluster.send, "DELETE", f"{api}/{plural}/{namespace.name}")
    token, unfinished = namespace.token(account), cleanup.enter_context(ExitStack())
    status = f"{namespace.programs}/a/status"

    def take_the_seat():
        writer = unfinished.enter_context(closing(cluster.connection()))
        headers = {"Authorization": f"Bearer {token}", "Content-Length": "2"}
        headers["Content-Type"] = "application/merge-patch+json"
        writer.request("PATCH", status, b"{", headers)
        return cluster.send("PATCH", status, {}, token)[0] == 429

    manager = start_manager(kubeconfig=namespace.kubeconfig_of(account)).ready()
    eventually(take_the_seat)
    started, name = time.monotonic(), namespace.create(program={})
    eventually(lambda: manager.metric("rest_client_requests_total", code="429") >= 2)
    assert time.monotonic() - started >= 1  # The API server asks for at least a second.
    unfinished.close()
    assert request(namespace.artifact(name)["url"]).status == 200
