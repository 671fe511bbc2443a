import asyncio
import json
import signal
from concurrent.futures import ThreadPoolExecutor

from flumi.resources import bundled
from kube import connection
from kube.client import connect
from tests.support.cluster import PROGRAM_RULES
from tests.support.manager import Manager, request
from tests.support.projects import Gate
from tests.support.waiting import eventually


def test_all_is_served_while_the_api_server_is_down_and_caught_up_after(own_cluster, cleanup):
    manager = Manager(own_cluster.sandbox, cleanup)
    here, there = own_cluster.namespace(), own_cluster.namespace()
    (edited, before), (deleted, doomed) = here.publish(), there.publish()

    own_cluster.sandbox.processes["kube-apiserver"].kill()
    eventually(lambda: manager.logged("cannot follow changes"))
    for artifact in (before, doomed):
        assert request(artifact["url"]).digest == artifact["digest"]
    unknown = manager.get(f"programs/{here.name}/unknown/latest.tar.gz")
    assert (unknown.status, unknown.headers["Retry-After"]) == (503, "2")
    assert (manager.probe("/readyz"), manager.probe("/healthz")) == (200, 200)

    manager.signal(signal.SIGSTOP)  # So that it misses the changes.
    own_cluster.plane.start_api_server()
    here.edit(edited, "2")
    there.delete(deleted)
    manager.signal(signal.SIGCONT)
    after = here.artifact(edited)
    assert request(after["url"]).digest == after["digest"] != before["digest"]
    assert request(doomed["url"]).status == 404
    assert manager.metric("programs_active") == 1


def test_a_crd_installed_late_is_waited_for(own_cluster, cleanup):
    own_cluster.kubectl("delete", "-f", bundled("manifests/crds"))
    manager = Manager(own_cluster.sandbox, cleanup)
    eventually(lambda: manager.logged("does not serve programs.pulumi.com; install its CRD"))
    assert "install its CRD" in request(f"{manager.probes}/readyz").text
    assert (manager.probe("/readyz"), manager.probe("/healthz")) == (503, 200)
    assert manager.get("programs/default/a/1").status == 503
    own_cluster.kubectl("apply", "-f", bundled("manifests/crds"))
    manager.ready()
    assert request(own_cluster.namespace().publish()[1]["url"]).status == 200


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


def test_a_watch_that_goes_silent_is_replaced(namespace, start_manager, link):
    manager = start_manager("--watch-timeout=2s", kubeconfig=link.kubeconfig)
    name, _ = namespace.publish()
    link.watch_epoch += 1
    namespace.edit(name, "2")
    assert namespace.artifact(name)["revision"].startswith("2@")
    assert eventually(lambda: manager.logged("no answer in time"))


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


def test_a_rotated_token_is_picked_up(namespace, start_manager, write_kubeconfig, tmp_path):
    old, new = namespace.account(PROGRAM_RULES), namespace.account(PROGRAM_RULES)
    token_file, old_token = tmp_path / "token", namespace.token(old)
    token_file.write_text(old_token + "\n")
    manager = start_manager("--leader-elect", kubeconfig=write_kubeconfig({"tokenFile": "token"}))
    name, _ = namespace.publish()

    token_file.write_text(namespace.token(new) + "\n")
    namespace.cluster.call("DELETE", f"{namespace.core}/serviceaccounts/{old}")
    eventually(lambda: namespace.cluster.send("GET", namespace.programs, token=old_token)[0] == 401)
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
    with ThreadPoolExecutor(4) as threads:  # More than one page of a list.
        names = list(threads.map(lambda _: namespace.create(program={}), range(260)))
    names.append(namespace.create())

    def listed():
        return namespace.cluster.call("GET", namespace.programs)["items"]

    def run_until_settled(address):
        manager = start_manager(f"--program-fs-adv-addr={address}").ready()
        eventually(lambda: str(listed()).count(f"//{address}/") == 260)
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
