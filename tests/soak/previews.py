"""The story of a StackPreview: it is created, awaited and deleted. Its change is never merged."""

from functools import partial

from tests.soak.deployment import has_deployed
from tests.soak.plans import planned_files
from tests.support.previews import create_preview, preview_pods, previews_path

PROPOSED = "proposed-"
"""The content of each file in a previewed change starts with this."""


class Previews:
    def __init__(self, stacks, numbers, tally, problems):
        self.may_fail = True
        """Only a lost pod is replaced, and only once. So the faults can make a preview fail."""
        self._stacks = stacks
        self._numbers = numbers
        self._tally = tally
        self._problems = problems

    def await_and_delete(self, deployment):
        name = f"{PROPOSED}{next(self._numbers)}"
        yield from self._creation(name, deployment)
        yield f"the result of {name}", partial(self._judge_result, name, deployment)
        yield f"the pod of {name} to go", lambda: not self._has_pod(name)
        yield self._deletion(name)

    def delete_early(self, deployment):
        name = f"{PROPOSED}{next(self._numbers)}"
        yield from self._creation(name, deployment)
        yield f"{name} to start", lambda: self._has_pod(name) or self._result(name) is not None
        yield self._deletion(name)
        yield f"the pod of {name} to go", lambda: not self._has_pod(name)

    def _creation(self, name, deployment):
        stack = deployment.holder
        yield f"a first deployment by {stack}", partial(has_deployed, self._stacks, stack)
        spec = {"stack": stack} | deployment.propose(name)
        yield f"the creation of {name}", partial(create_preview, self._stacks, name, **spec)

    def _deletion(self, name):
        send = partial(self._stacks.cluster.send, "DELETE", f"{previews_path(self._stacks)}/{name}")
        return f"the deletion of {name}", lambda: send()[0] in (200, 202, 404)

    def _has_pod(self, name):
        labels = (pod["metadata"]["labels"] for pod in preview_pods(self._stacks))
        return any(each["pulumi.com/preview-name"] == name for each in labels)

    def _result(self, name):
        preview = self._stacks.cluster.call("GET", f"{previews_path(self._stacks)}/{name}")
        status = preview.get("status", {})
        return status if status.get("state") in ("Succeeded", "Failed") else None

    def _judge_result(self, name, deployment):
        if not (status := self._result(name)):
            return False
        if status["state"] == "Failed":
            files = None
        elif status["plan"].get("steps"):
            files = planned_files(self._stacks, status["run"])
        else:
            files = {}  # A plan without changes has no values that a fault could have lost.
        if files is None and self.may_fail:
            self._tally[f"previews spoilt by a fault ({status.get('reason', 'no values')})"] += 1
        elif files and all(files.get(f"{deployment.name}-{key}") == name for key in "ap"):
            self._tally["previews that showed their change"] += 1
        else:
            self._problems.append(f"the preview {name} shows {files}: {status['message']}")
        return True
