"""Several managers at once: leader election, lagging replicas and shutdown."""

import random
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from fileserver.read_through import BURST, READS_PER_SECOND
from tests.support.tarballs import digest_of
from tests.support.waiting import eventually

QUICK_LEASE = (
    "--leader-elect",
    "--leader-election-lease-duration=3s",
    "--leader-election-renew-deadline=2s",
    "--leader-election-retry-period=200ms",
)
ONE_SERVICE = "--program-fs-adv-addr=flumi.test"


def lease_path(namespace):
    return f"/apis/coordination.k8s.io/v1/namespaces/{namespace.name}/leases/operator.pulumi.com"


@pytest.fixture
def follower(namespace, start_manager, link):
    """A replica behind the faulty link. It never leads, because another holds a long lease."""
    lease = {
        "metadata": {"name": "operator.pulumi.com"},
        "spec": {"holderIdentity": "another", "leaseDurationSeconds": 3600},
    }
    namespace.cluster.call("POST", lease_path(namespace).rpartition("/")[0], lease)
    return start_manager("--leader-elect", kubeconfig=link.kubeconfig).ready()


def test_no_download_fails_while_the_leader_is_killed(namespace, start_manager):
    replicas = [start_manager(*QUICK_LEASE, ONE_SERVICE) for _ in range(2)]
    name, artifact = namespace.publish()
    other, leader = sorted((replica.ready() for replica in replicas), key=lambda r: r.is_leader())
    assert (other.is_leader(), leader.is_leader()) == (False, True)
    assert other.metric("rest_client_requests_total", method="PATCH") == 0
    done = threading.Event()

    def download():
        digests = []
        while len(digests) < 30 or not done.wait(0.01):
            digests.append(other.get(artifact["path"]).digest)
        return digests

    with ThreadPoolExecutor(4) as threads:
        downloads = [threads.submit(download) for _ in range(4)]
        try:
            leader.signal(signal.SIGKILL)
            namespace.edit(name, "2")
            edited = namespace.artifact(name)
        finally:
            done.set()
    digests = [digest for result in downloads for digest in result.result()]
    assert len(digests) > 100
    assert set(digests) == {artifact["digest"]}
    assert other.is_leader()
    assert other.get(edited["path"]).digest == edited["digest"]


def test_the_lease_is_released_on_shutdown(namespace, start_manager):
    long_lease = ("--leader-elect", "--leader-election-lease-duration=1h")
    leader = start_manager(*long_lease)
    namespace.publish()
    successor = start_manager(*long_lease, "--leader-election-retry-period=200ms").ready()
    leader.stop()
    namespace.publish()
    assert successor.is_leader()
    assert namespace.cluster.call("GET", lease_path(namespace))["spec"]["leaseTransitions"] == 1


def test_a_leader_that_cannot_renew_stops_writing_before_another_starts(
    namespace, start_manager, link
):
    first = start_manager(*QUICK_LEASE, ONE_SERVICE, kubeconfig=link.kubeconfig)
    name, _ = namespace.publish()
    second = start_manager(*QUICK_LEASE, ONE_SERVICE).ready()
    link.blocked = "/leases/"
    eventually(second.is_leader)
    (lost,), (won,) = first.logged("lost the lease"), second.logged("became the leader")
    assert lost["timestamp"] < won["timestamp"]

    writes = link.count("PATCH", "/status")
    namespace.edit(name, "2")
    artifact = namespace.artifact(name)
    assert first.get(artifact["path"]).digest == artifact["digest"]
    assert (link.count("PATCH", "/status"), first.probe("/readyz")) == (writes, 200)

    link.blocked = None
    second.stop()
    namespace.publish()
    assert first.is_leader()


def test_a_frozen_leader_writes_nothing_when_it_wakes(namespace, start_manager, link):
    first = start_manager(*QUICK_LEASE, "--program-fs-adv-addr=first", kubeconfig=link.kubeconfig)
    name, _ = namespace.publish()
    start_manager(*QUICK_LEASE, "--program-fs-adv-addr=second").ready()
    first.signal(signal.SIGSTOP)
    eventually(lambda: namespace.artifact(name)["url"].startswith("http://second/"))
    writes = link.count("PATCH", "/status")
    first.signal(signal.SIGCONT)
    eventually(lambda: first.logged("lost the lease"))
    first.stop()
    assert link.count("PATCH", "/status") == writes


def test_a_lagging_replica_serves_a_freshly_advertised_url(
    namespace, start_manager, follower, link
):
    start_manager()
    link.watches_flow.clear()
    name, created = namespace.publish()
    assert follower.get(created["path"]).digest == created["digest"]
    namespace.edit(name, "2")
    edited = namespace.artifact(name)
    assert follower.get(edited["path"]).digest == edited["digest"]

    reads = link.count("GET", f"/programs/{name}")
    link.watches_flow.set()  # The old events that now arrive must not turn the replica back.
    namespace.publish()
    eventually(lambda: follower.metric("programs_active") == 2)
    assert follower.get(f"programs/{namespace.name}/{name}/2").digest == edited["digest"]
    assert link.count("GET", f"/programs/{name}") == reads == 2


def test_a_digest_that_only_the_status_knows_is_503(namespace, follower):
    name = namespace.create(program={})
    digest = digest_of(b"as another build compresses it")
    advertised = {
        "path": "p",
        "url": "u",
        "revision": "r",
        "lastUpdateTime": "2020-01-01T00:00:00Z",
    }
    namespace.patch(name, "status", status={"artifact": advertised | {"digest": digest}})
    path = f"programs/{namespace.name}/{name}/{digest.removeprefix('sha256:')}.tar.gz"
    answer = follower.get(path)
    assert (answer.status, answer.headers["Retry-After"]) == (503, "2")
    namespace.patch(name, "status", status={"artifact": None})
    assert follower.get(path).status == 404


def test_a_flood_of_unknown_names_is_no_flood_of_api_calls(namespace, follower, link):
    name = namespace.create(program={})
    eventually(lambda: follower.metric("programs_active") == 1)
    link.watches_flow.clear()
    namespace.edit(name, "2")
    base, started = f"programs/{namespace.name}", time.monotonic()
    with ThreadPoolExecutor(16) as threads:
        answers = list(threads.map(lambda n: follower.get(f"{base}/no-{n}/1").status, range(400)))
    allowed = BURST + READS_PER_SECOND * (time.monotonic() - started)
    assert answers.count(404) == link.count("GET", "/programs/no-") <= allowed
    assert set(answers) == {404, 503}
    assert follower.get(f"{base}/{name}/2").status == 200


def test_sigterm_drains_and_slow_clients_hold_up_nobody(namespace, start_manager, cleanup):
    manager = start_manager("--shutdown-delay=2s")
    noise = random.Random(1).randbytes(700_000).hex()
    _, large = namespace.publish({"variables": {"noise": noise}})

    def connect(request_text):
        connection = cleanup.enter_context(socket.socket())
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)  # A small send buffer.
        connection.connect(("127.0.0.1", manager.port))
        connection.sendall(request_text.encode())
        return connection

    readers = [connect(f"GET /{large['path']} HTTP/1.1\r\nHost: a\r\n\r\n") for _ in range(20)]
    for _ in range(200):
        connect("GET /programs HTTP/1.1\r\nHost:")
    assert manager.get(large["path"]).digest == large["digest"]

    manager.signal(signal.SIGTERM)
    eventually(lambda: manager.probe("/readyz") == 503)
    assert manager.get(large["path"]).digest == large["digest"]

    def refuses_connections():
        with socket.socket() as attempt:
            return attempt.connect_ex(("127.0.0.1", manager.port)) != 0

    eventually(refuses_connections)
    assert manager.process.wait(0) is None
    for reader in readers:
        with reader.makefile("rb") as stream:
            assert digest_of(stream.read().partition(b"\r\n\r\n")[2]) == large["digest"]
    assert manager.process.wait(10) == 0
