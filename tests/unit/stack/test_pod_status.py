"""What a Stack says of a pod that has ended."""

import pytest

from controllers.stack.workspace.pod_spec import BOOTSTRAP
from controllers.stack.workspace.pods import Pod


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("starting\nno space left on device\n", ": no space left on device"),
        ("-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n", ""),
        ('{"level": "info", "msg": "serving"}\n', ""),
        ("", ""),
    ],
)
def test_only_a_line_that_may_explain_the_end_is_quoted(message, words):
    end = {"exitCode": 137, "reason": "Error", "message": message}
    metadata = {"namespace": "a", "name": "b", "uid": "c", "resourceVersion": "1"}
    pod = {
        "metadata": metadata | {"creationTimestamp": "2026-01-01T00:00:00Z"},
        "status": {
            "phase": "Failed",
            "initContainerStatuses": [{"name": BOOTSTRAP, "state": {"terminated": end}}],
        },
    }
    ending = f"container {BOOTSTRAP} ended with status 137 (Error){words}"
    assert Pod.from_object(pod).ending == ending
