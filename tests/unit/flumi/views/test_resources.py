"""What `flumi tree` draws."""

from controllers.api.stack_run import RunRecord
from flumi.cluster.records import ListedResource, RecordedRun, ResourceList
from flumi.views.resources import as_tree
from kube.objects import ObjectKey

URN = "urn:pulumi:dev::app::a:b:Parent$a:b:C::"


def test_a_tree_shows_every_resource_under_its_parent():
    pairs = [("a", ""), ("b", "a"), ("c\n", "b"), ("d", "a"), ("e", "missing")]
    resources = [ListedResource(URN + urn, URN + parent) for urn, parent in pairs]
    record = RunRecord(stack="s", type="up", state="succeeded", resource_count=7)
    run = RecordedRun("up-1", record, ObjectKey("default", "s"), stack_uid="1", version=1)
    assert as_tree(ResourceList(run, resources)).splitlines() == [
        "a:b:C a",
        "├── a:b:C b",
        "│   └── a:b:C c\\n",
        "└── a:b:C d",
        "a:b:C e",
        "2 more are not listed, for lack of room.",
    ]
