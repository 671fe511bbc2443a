"""--as, --as-group and --as-uid, against the API server's own authorization."""

import pytest

from kube import remote_command
from kube.client import connect
from kube.errors import Forbidden
from kube.impersonation import Impersonation
from kube.objects import ObjectKey, Resource
from tests.support.waiting import eventually

REVIEWS = Resource("authentication.k8s.io", "v1", "selfsubjectreviews", "SelfSubjectReview")
DAVE = Impersonation("dave", groups=("readers", "oncall"), uid="1234")


def allow(fleet, group, verb):
    kubectl = fleet.namespace.kubectl
    kubectl("create", "role", group, f"--verb={verb}", "--resource=stacks.pulumi.com")
    kubectl("create", "rolebinding", group, f"--role={group}", f"--group={group}")
    asking = ("auth", "can-i", verb, "stacks.pulumi.com", "--as=dave", f"--as-group={group}")
    eventually(lambda: kubectl(*asking, check=False).returncode == 0)


@pytest.mark.parametrize(
    "line",
    [
        "--as=dave get stacks",
        "runs --as=dave",
        "--as=erin logs site --as=dave",
        "check --program-only --as=dave",
        "approve site c0ffee --as=dave",
    ],
)
def test_a_command_has_only_the_rights_of_that_user(company, line):
    assert 'User "dave" cannot' in company.web.flumi(*line.split(), status=1).stderr


def test_groups_before_and_after_the_command_add_up(fleet):
    fleet.add("site")
    allow(fleet, "readers", "list")
    allow(fleet, "oncall", "patch")
    command = ("--as=dave", "--as-group=readers", "suspend", "--all")
    assert 'User "dave" cannot patch' in fleet.flumi(*command, status=1).stderr
    assert "suspended" in fleet.flumi(*command, "--as-group=oncall").stdout

    watching = fleet.flumi("get", "--watch", "--as=dave", "--as-group=readers", status=1)
    assert "site" in watching.stdout
    assert 'User "dave" cannot watch' in watching.stderr


@pytest.fixture
async def dave(cluster):
    async with connect(str(cluster.plane.kubeconfig), acting_as=DAVE) as client:
        yield client


async def test_the_api_server_sees_the_user_the_groups_and_the_uid(dave):
    review = await dave.create(REVIEWS, {"apiVersion": REVIEWS.api_version, "kind": REVIEWS.kind})
    groups = ["readers", "oncall", "system:authenticated"]
    assert review["status"]["userInfo"] == {"username": "dave", "uid": "1234", "groups": groups}


async def test_logs_and_exec_are_asked_for_as_that_user(dave):
    pod = ObjectKey("default", "absent")  # The kubeconfig's own user would be told of that.
    with pytest.raises(Forbidden, match='User "dave" cannot get resource "pods/log"'):
        await anext(dave.log_lines(pod, "main", follow=False))
    with pytest.raises(Forbidden, match="HTTP 403"):
        await remote_command.execute(dave, pod, "main", ["true"], None, print)
