from types import SimpleNamespace

import pytest

from tests.support.cluster import unique
from tests.support.fleet import Fleet, ago, ready, status_with, with_plan
from tests.support.waiting import eventually

ALICE = {"name": "alice", "verified": True, "comment": "agreed \x1b[2J with the DBAs"}
BOB = {"name": "bob", "verified": False}
HOLIDAY = {"name": "holiday", "nextOpening": "2099-01-04T08:00:00Z"}


@pytest.fixture
def fleet(namespace):
    return Fleet(namespace)


@pytest.fixture(scope="session")
def company(cluster):
    """Two namespaces that no test changes. `selector` selects one Stack in each."""
    web = Fleet(cluster.namespace())
    data = Fleet(cluster.namespace())
    labels = {"team": unique("team")}

    git = {"projectRepo": "https://127.0.0.1:1/infra.git", "branch": "refs/heads/main"}
    drifted = ready(
        drift={"counts": {"delete": 1}, "time": ago(1)},
        lastUpdate={"lastSuccessfulCommit": "a" * 40},
        rollback={"request": "a" * 40, "commit": "a" * 40, "insteadOf": "b" * 40},
    )
    web.add("site", drifted, labels, **git, repoDir="apps/site")
    web.add("cdn", with_plan("AwaitingApproval", "c0ffee", hours=3))
    web.add("dns", with_plan("Rejected", "bad"))
    web.add("mail", status_with("UpdateConflict", holds="Stalled", since=ago(72)))
    data.add("db", with_plan("AwaitingWindow", "d00d", hours=5, closedWindow=HOLIDAY), labels)

    approved = {"approvedBy": ALICE, "approval": "f00", "overriddenWindow": "holiday"}
    web.record("site", "up-4", hours=1, approvedBy=BOB, rolledBackBy=BOB, counts={"update": 2})
    web.record("site", "up-1", hours=72, state="failed", message="no", log="the first failure\n")
    web.record("site", "up-2", hours=30, state="failed", message="quota", log="the last failure\n")
    web.record("site", "up-3", hours=5, **approved, startTime=ago(6), cause="a push", commit="c")
    web.record("cdn", "plan-c0ffee", hours=3, plan="c0ffee", counts={"delete": 1})
    step = {"op": "delete", "urn": "urn:pulumi:dev::old::a:b:Bucket::files"}
    web.record("old", "destroy-1", hours=2, log="- 1 deleted\n", counts={"delete": 1}, steps=[step])
    data.record("db", "up-5", hours=4)
    eventually(lambda: data.flumi("runs").stdout)  # This reads the API server's cache.
    return SimpleNamespace(web=web, data=data, selector=f"team={labels['team']}")
