"""Quotas, the scheduler and image pulls hold a pod back. The Stack waits, and does not stall."""

from tests.kubelet.guest import NODE
from tests.kubelet.images import PULUMI_ONLY
from tests.support.cluster import condition

LIMITS = {"cpu": "2", "memory": "1Gi"}
SIZED = {"resources": {"requests": {"cpu": "200m", "memory": "256Mi"}, "limits": LIMITS}}


def create(stacks, plural, spec):
    path = f"{stacks.namespace.core}/{plural}"
    stacks.cluster.call("POST", path, {"metadata": {"name": "team"}, "spec": spec})


def quota(stacks, **more):
    sides = ("requests", "limits")
    hard = {f"{side}.{name}": value for side in sides for name, value in LIMITS.items()}
    create(stacks, "resourcequotas", {"hard": hard | more})


def assert_deploys_at_the_first_attempt(stacks, name):
    assert [run["state"] for run in stacks.ready(name)["history"]] == ["succeeded"]


def test_a_stack_waits_for_room_in_a_quota_that_needs_limits(stacks):
    quota(stacks, pods="0")
    name = stacks.create(stacks.program(), SIZED)
    stacks.reason(name, "StackProcessing", "exceeded quota: team")
    path = f"{stacks.namespace.core}/resourcequotas/team"
    stacks.cluster.call("PATCH", path, {"spec": {"hard": {"pods": "1"}}})
    assert_deploys_at_the_first_attempt(stacks, name)


def test_a_limit_range_gives_the_limits_that_a_quota_needs(stacks):
    quota(stacks)
    create(stacks, "limitranges", {"limits": [{"type": "Container", "default": LIMITS}]})
    assert_deploys_at_the_first_attempt(stacks, stacks.create(stacks.program()))


def test_the_charts_defaults_pass_a_quota_and_changing_them_starts_no_run(release, bare_stacks):
    stacks, variables = bare_stacks, [{"name": "PRICE", "value": "$$5"}]
    release.install(workspaces=SIZED | {"env": variables})
    quota(stacks)
    name = stacks.create(stacks.program())
    assert_deploys_at_the_first_attempt(stacks, name)
    shown = stacks.namespace.kubectl("exec", stacks.pod_name(name), "--", "printenv", "PRICE")
    assert shown.stdout == "$5\n"
    before = stacks.get(name)["status"]
    release.install()
    other = stacks.create(stacks.program(), suspend=True)
    stacks.reason(other, "Suspended")  # The new leader is at work.
    assert stacks.get(name)["status"] == before


def test_a_stack_waits_for_a_node_that_fits(stacks):
    name = stacks.create(stacks.program(), pod={"nodeSelector": {"pool": stacks.namespace.name}})
    stacks.reason(name, "StackProcessing", "didn't match Pod's node affinity/selector")
    assert condition(stacks.get(name), "Stalled") is None
    stacks.cluster.kubectl("label", "--overwrite", "node", NODE, f"pool={stacks.namespace.name}")
    assert_deploys_at_the_first_attempt(stacks, name)


def test_a_stack_waits_for_an_image_that_cannot_be_pulled(stacks):
    image = f"localhost/{stacks.namespace.name}:1"
    name = stacks.create(stacks.program(), {"image": image})
    assert image in stacks.reason(name, "StackProcessing", "cannot start yet: container pulumi")
    assert condition(stacks.get(name), "Stalled") is None
    stacks.guest.run(f"ctr --namespace=k8s.io images tag {PULUMI_ONLY} {image}")
    assert_deploys_at_the_first_attempt(stacks, name)
