"""The view can do what its user can do, and says why it cannot do more."""

from tests.support.fleet import Fleet, step
from tests.support.install import MANIFESTS
from tests.support.waiting import eventually


def rule(verbs, *resources):
    return {"apiGroups": ["pulumi.com"], "resources": resources, "verbs": verbs.split()}


def kubeconfig_with(fleet, *rules):
    """Return the flag for an account with those rules, whose context has the fleet's namespace."""
    namespace = fleet.namespace
    path = namespace.kubeconfig_of(namespace.account(rules))
    flag = f"--kubeconfig={path}"
    fleet.cluster.kubectl(flag, "config", "set-context", "--current", f"--namespace={fleet.name}")
    eventually(lambda: fleet.cluster.kubectl(flag, "get", "stacks", check=False).returncode == 0)
    return flag


def test_a_reader_of_one_namespace_sees_it_without_values_and_can_change_nothing(
    start_view, fleet, cluster
):
    Fleet(cluster.namespace()).add("foreign")
    fleet.add("site")
    fleet.propose("site", "c0ffee", [step("update", "page", new="a-value")])
    view = start_view(kubeconfig_with(fleet, rule("get list watch", "stacks", "stackruns")))
    assert f"1 Stack in namespace {fleet.name}" in view.page("/").text
    assert "Program site: Unknown" in view.page("/graph").text
    assert "the missing RBAC rule" in view.page(f"/programs/{fleet.name}/site", status=403).text

    plan = view.page(f"/stacks/{fleet.name}/site/plans/c0ffee")
    assert ("you may not read StackDiffs" in plan.text, "a-value" in plan.text) == (True, False)
    stack = view.page(f"/stacks/{fleet.name}/site")
    for page, action in ((plan, "approve"), (plan, "reject"), (stack, "suspend")):
        assert 'you lack the RBAC verb "patch"' in page.why_disabled(action)
        assert 'cannot patch resource "stacks"' in view.press(page, action).text
    assert (fleet.annotations("site"), fleet.get("site")["spec"].get("suspend")) == ({}, None)


def test_a_user_who_may_only_get_and_list_stacks_still_sees_changes(start_view, fleet):
    view = start_view(kubeconfig_with(fleet, rule("get list", "stacks")))
    assert "There is no Stack" in view.page("/").text
    fleet.add("site")
    fleet.propose("site", "c0ffee", [step("update", "page")])
    view.when("/", "Plans that wait 1")
    assert "cannot list resource" in view.page(f"/stacks/{fleet.name}/site").text
    assert "update page" in view.page(f"/stacks/{fleet.name}/site/plans/c0ffee").text


def test_a_user_without_rights_is_told_what_to_ask_for(start_view, fleet):
    page = start_view("--as=nobody").page("/", status=403)
    assert 'User "nobody" cannot list' in page.text
    assert "flumi ui -n NAMESPACE" in page.text


def test_the_approvers_policy_disables_the_decisions_of_an_editor(own_cluster, start_view):
    own_cluster.kubectl("apply", "-f", MANIFESTS / "approvers.yaml")
    fleet = Fleet(own_cluster.namespace())
    fleet.add("site")
    fleet.propose("site", "c0ffee", [step("update", "page")])
    path = f"/stacks/{fleet.name}/site"
    editor = start_view(kubeconfig_with(fleet, rule("get list patch", "stacks")))
    approver = start_view(kubeconfig_with(fleet, rule("get list patch approve", "stacks")))

    why = eventually(lambda: editor.page(f"{path}/plans/c0ffee").why_disabled("approve"))
    assert why == 'approving a plan needs the verb "approve" on this Stack'
    assert editor.page(path).why_disabled("suspend") is None
    assert why in editor.press(editor.page(f"{path}/plans/c0ffee"), "approve").text
    plan = approver.page(f"{path}/plans/c0ffee")
    assert (plan.why_disabled("approve"), fleet.annotations("site")) == (None, {})
    approver.press(plan, "approve")
    assert (
        f"c0ffee by system:serviceaccount:{fleet.name}:"
        in fleet.annotations("site")["approved-plan"]
    )
