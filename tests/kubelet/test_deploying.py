"""Stacks on a real kubelet, with flumi's image and with the user's own containers."""

import json

from tests.kubelet.images import DEBIAN, PULUMI_ONLY
from tests.support.projects import file_resource


def test_a_stack_is_deployed_edited_on_its_warm_pod_and_destroyed(stacks):
    program = stacks.program()
    name = stacks.create(program)
    first = stacks.ready(name)
    assert stacks.content(program) == "one"
    assert first["deployedSource"]["url"].startswith("http://flumi.flumi-system.svc/")

    stacks.rewrite(program, "two")
    assert stacks.ready(name, program)["lastUpdate"]["podUid"] == first["lastUpdate"]["podUid"]
    assert stacks.content(program) == "two"

    stacks.delete(name)
    stacks.gone(name)
    assert stacks.content(program) is None


def test_an_own_image_without_python_deploys(stacks):
    program = stacks.program()
    stacks.ready(stacks.create(program, {"image": PULUMI_ONLY}))
    assert stacks.content(program) == "one"


def test_an_own_init_container_edits_the_project(stacks):
    edit = {"name": "edit", "image": DEBIAN, "volumeMounts": [{"name": "share", "mountPath": "/s"}]}
    edit["imagePullPolicy"] = "Never"
    edit["command"] = ["sed", "-i", "s/unedited/edited/", "/s/workspace/Pulumi.yaml"]
    program = stacks.program("unedited")
    stacks.ready(stacks.create(program, pod={"initContainers": [edit]}))
    assert stacks.content(program) == "edited"


def test_a_secret_rotated_in_the_same_apply_as_an_edit_is_deployed(stacks):
    def apply(password, words):
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "database"}}
        resources = {"file": file_resource("/state/file", f"{words} ${{password}}")}
        program = {"configuration": {"password": {"type": "String"}}, "resources": resources}
        objects = (
            secret | {"stringData": {"password": password}},
            stacks.namespace.manifest("app", program=program),
        )
        stacks.namespace.kubectl("apply", "-f", "-", input="".join(map(json.dumps, objects)))

    apply("old-password", "first")
    reference = {"type": "Secret", "secret": {"name": "database", "key": "password"}}
    name = stacks.create("app", secretsRef={"password": reference})
    pod_uid = stacks.ready(name)["lastUpdate"]["podUid"]
    apply("new-password", "second")
    assert stacks.ready(name, "app")["lastUpdate"]["podUid"] == pod_uid
    assert stacks.content("file") == "second new-password"


def test_any_user_id_works_in_either_image(stacks):
    ids = {"runAsUser": 1_000_680_000, "runAsGroup": 0, "fsGroup": 1_000_680_000}
    for image in (None, PULUMI_ONLY):
        program = stacks.program()
        stacks.ready(stacks.create(program, {"image": image}, {"securityContext": ids}))
        assert stacks.in_folder(f"stat --format=%u {program}") == "1000680000\n"


def test_a_pod_whose_init_containers_have_no_network_deploys(stacks):
    """Istio's CNI plugin sends their connections to a local proxy that has not started yet."""
    variables = [{"name": "http_proxy", "value": "http://127.0.0.1:15001"}]
    program = stacks.program()
    name = stacks.create(program, pod={"initContainers": [{"name": "fetch", "env": variables}]})
    assert len(stacks.ready(name)["history"]) == 1
    assert stacks.content(program) == "one"
    log = stacks.namespace.kubectl("logs", stacks.pod_name(name), "-c", "fetch").stdout
    assert "leaving the download to the agent" in log
