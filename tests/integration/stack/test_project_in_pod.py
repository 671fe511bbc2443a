"""Stacks that have no source, because their pod has the project already."""

import pytest

from tests.support.agent import write_files
from tests.support.cluster import unique
from tests.support.projects import file_resource, project
from tests.support.waiting import eventually


def project_writing(stacks, content, **more):
    resources = {"file": file_resource(stacks.folder / "made", content)}
    return project(name=unique("project"), resources=resources, **more)


@pytest.mark.long
def test_a_local_folder_is_deployed_with_the_templates_config_and_destroyed(stacks):
    declared = {key: {"type": "string"} for key in ("a", "b")}
    files = project_writing(stacks, "${a} ${b}", config=declared)
    config = [{"key": "a", "valueFrom": {"env": "POD_NAMESPACE"}}, {"key": "b", "value": "loses"}]
    template = {
        "local": {"dir": str(write_files(stacks.folder / "in-image", files))},
        "stacks": [{"name": "dev", "config": config}],
    }
    name = stacks.create(workspaceTemplate={"spec": template}, config={"b": "wins"})
    stacks.reason(name, "ProcessingCompleted", "deployed the project in the pod")
    assert stacks.content("made") == f"{stacks.namespace.name} wins"
    stacks.delete(name)
    stacks.gone(name)
    assert stacks.content("made") is None


@pytest.mark.long
def test_an_init_container_supplies_the_project_and_a_destroy_can_do_without_it(stacks):
    supplied = write_files(stacks.folder / "supplied", project_writing(stacks, "supplied"))
    own = {
        "name": "fetch",
        "image": "any",
        "command": ["cp", "-r", str(supplied), "/share/workspace"],
    }
    own["volumeMounts"] = [{"name": "share", "mountPath": "/share"}]
    template = {"podTemplate": {"spec": {"initContainers": [own]}}}
    name = stacks.create(workspaceTemplate={"spec": template}, workspaceReclaimPolicy="Delete")
    stacks.ready(name)
    assert stacks.content("made") == "supplied"
    eventually(lambda: not stacks.pod(name))
    (supplied / "Pulumi.yaml").unlink()
    stacks.delete(name)
    stacks.gone(name)
    assert stacks.content("made") is None
