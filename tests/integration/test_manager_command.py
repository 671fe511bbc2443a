"""The flags, variables, metrics and start-up errors of `flumi manager`."""

import socket

from flumi.sandbox.ports import reserve_port
from tests.support.commands import failure, run
from tests.support.manager import request
from tests.support.waiting import eventually

LOOPBACK = ("--program-fs-addr=127.0.0.1:0", "--health-probe-bind-address=0")


def test_metrics_count_what_happens_under_bounded_labels(namespace, start_manager):
    manager = start_manager().ready()
    _, artifact = namespace.publish()
    for _ in range(3):
        request(artifact["url"])
    manager.get(f"programs/{namespace.name}/made-up/1")
    expected = {
        "programs_active": 1,
        "leader_election_master_status": 1,
        "workqueue_depth": 0,
        "flumi_artifact_cache_misses_total": 1,
        "controller_runtime_reconcile_errors_total": 0,
    }
    assert {name: manager.metric(name) for name in expected} == expected
    assert manager.metric("flumi_fileserver_requests_total", code="200") == 3
    assert manager.metric("flumi_fileserver_requests_total", code="404") == 1
    assert manager.metric("flumi_artifact_cache_hits_total") >= 3
    assert manager.metric("flumi_artifact_cache_bytes") > artifact["size"]
    assert manager.metric("controller_runtime_reconcile_time_seconds_count") >= 1
    assert namespace.name not in request(f"http://{manager.metrics_address}/metrics").text


def test_secure_metrics_need_a_token_that_rbac_allows(namespace, start_manager):
    manager = start_manager("--metrics-secure").ready()
    stranger, scraper = namespace.account([]), namespace.account([])
    namespace.grant(
        scraper, [{"nonResourceURLs": ["/metrics"], "verbs": ["get"]}], cluster_wide=True
    )

    def scrape(token):
        url, header = f"https://{manager.metrics_address}/metrics", f"Authorization: Bearer {token}"
        return run("curl", "-qsk", "-w", "%{http_code}", "-H", header, url).stdout

    assert scrape("").endswith("401")
    assert scrape("made-up").endswith("401")
    assert scrape(namespace.token(stranger)).endswith("may not get /metrics\n403")
    assert "programs_active 0" in scrape(namespace.token(scraper))


def test_upstreams_flags_and_variables_and_ipv6(cluster, namespace, start_manager, cleanup):
    port, elsewhere = reserve_port(cleanup), cluster.namespace()
    env = {
        "PROGRAM_FS_ADDR": "overridden by the flag",
        "POD_NAMESPACE": elsewhere.name,
        "LEADER_ELECTION_LEASE_DURATION": "1m30s",
        "MAX_CONCURRENT_RECONCILES": "2",
    }
    flags = (
        f"--program-fs-addr=[::1]:{port}",
        *("--leader-elect=true", "--leader-election-lease-duration=60s", "--kube-api-timeout=30s"),
        *("--leader-election-renew-deadline=45s", "--leader-election-retry-period=10s"),
        *("--metrics-secure=false", "--enable-http2=false"),
        *("--zap-log-level=debug", "--zap-encoder=json", "--zap-time-encoding=epoch"),
    )
    manager = start_manager(*flags, env=env)
    untouched = elsewhere.create(program={})
    _, artifact = namespace.publish()
    assert artifact["url"].startswith(f"http://[::1]:{port}/")
    assert request(artifact["url"]).digest == artifact["digest"]
    lease = elsewhere.kubectl(
        "get", "lease/operator.pulumi.com", "-ojsonpath={..leaseDurationSeconds}"
    )
    assert lease.stdout == "90"
    assert isinstance(eventually(lambda: manager.logged("published"))[0]["timestamp"], float)
    assert elsewhere.get(untouched)["status"] == {"observedGeneration": -1}


def test_a_kubeconfig_saved_on_windows_works_and_leaves_no_copy(
    namespace, start_manager, write_kubeconfig, tmp_path
):
    kubeconfig = write_kubeconfig()
    kubeconfig.write_bytes(b"\xef\xbb\xbf" + kubeconfig.read_bytes().replace(b"\n", b"\r\n"))
    start_manager(kubeconfig=kubeconfig, env={"TMPDIR": str(tmp_path)})
    namespace.publish()
    assert list(tmp_path.iterdir()) == [kubeconfig]


def test_a_bad_kubeconfig_ends_the_manager_with_one_line(tmp_path):
    (tmp_path / "config").write_text("users:\n- token: hunter2: [\n")
    error = failure("manager", *LOOPBACK, "--kubeconfig", tmp_path / "config")
    assert "invalid YAML at line 2" in error
    assert "hunter2" not in error


def test_a_port_in_use_is_named(write_kubeconfig):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        flags = (*LOOPBACK, f"--program-fs-addr={address}", f"--kubeconfig={write_kubeconfig()}")
        error = failure("manager", *flags)
    assert error == f"error: cannot listen on {address} for artifacts: Address already in use"


def test_the_debug_address_serves_by_name_while_the_public_one_stays_private(
    namespace, start_manager, cleanup
):
    port = reserve_port(cleanup)
    manager = start_manager("--private-artifacts", f"--program-fs-debug-addr=localhost:{port}")
    name, artifact = namespace.publish()
    path = f"programs/{namespace.name}/{name}/latest.tar.gz"
    assert manager.get(path).status == 404
    for host in (f"127.0.0.1:{port}", "localhost", "[::1]:9091"):
        assert request(f"http://127.0.0.1:{port}/{path}", Host=host).digest == artifact["digest"]
    assert request(f"http://127.0.0.1:{port}/{path}", Host="rebound.example.com").status == 403
