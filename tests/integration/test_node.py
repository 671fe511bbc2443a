"""The stand-in node updates a pod's Secrets and ConfigMaps as late as a kubelet does."""

from tests.support.waiting import eventually

SHOW = """
    while :; do
        echo $WORD $(cat /single) $(cat /plain/word) $(cat /both/word /both/renamed /both/stamp)
        sleep 0.05
    done
"""
STAMP = {"path": "stamp", "fieldRef": {"fieldPath": "metadata.annotations['stamp']"}}
SOURCES = [
    {"secret": {"name": "values"}},
    {"secret": {"name": "missing", "optional": True}},
    {"configMap": {"name": "values", "items": [{"key": "word", "path": "renamed"}]}},
    {"downwardAPI": {"items": [STAMP]}},
]
CONTAINER = {
    "name": "show",
    "image": "any",
    "command": ["sh", "-c", SHOW],
    "env": [{"name": "WORD", "valueFrom": {"secretKeyRef": {"name": "values", "key": "word"}}}],
    "volumeMounts": [
        {"name": "plain", "mountPath": "/single", "subPath": "word"},
        {"name": "plain", "mountPath": "/plain"},
        {"name": "both", "mountPath": "/both"},
    ],
}
VOLUMES = [
    {"name": "plain", "secret": {"secretName": "values"}},
    {"name": "both", "projected": {"sources": SOURCES}},
]


def test_only_whole_volumes_change_and_only_when_the_pod_is_synced(cluster, namespace, cleanup):
    core, named = namespace.core, {"metadata": {"name": "values"}}
    cluster.call("POST", f"{core}/secrets", named | {"stringData": {"word": "old"}})
    cluster.call("POST", f"{core}/configmaps", named | {"data": {"word": "-a-"}})
    spec = {"containers": [CONTAINER], "volumes": VOLUMES}
    spec["serviceAccountName"] = namespace.account([])
    cluster.call("POST", f"{core}/pods", named | {"spec": spec})
    cleanup.callback(cluster.call, "DELETE", f"{core}/pods/values?gracePeriodSeconds=0")
    log = cluster.sandbox.logs / f"pod_{namespace.name}_values_show.log"

    def lines():
        return log.read_text().splitlines() if log.exists() else []

    eventually(lines)
    cluster.call("PATCH", f"{core}/secrets/values", {"stringData": {"word": "new"}})
    cluster.call("PATCH", f"{core}/configmaps/values", {"data": {"word": "-b-"}})
    seen = len(lines())
    eventually(lambda: len(lines()) > seen + 25)
    assert set(lines()) == {"old old old old-a-"}

    cluster.call("PATCH", f"{core}/pods/values", {"metadata": {"annotations": {"stamp": "1"}}})
    eventually(lambda: lines()[-1] == "old old new new-b-1")
