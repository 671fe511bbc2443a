"""The StackPreviews in the model API server: how users change them, and how checks read them."""

from typing import NamedTuple

from controllers.api.stack import STACKS
from controllers.api.stack_preview import STACK_PREVIEWS, StackPreview
from controllers.api.workspace_pods import PREVIEW_NAME
from kube.objects import ObjectKey, owner_reference
from tests.simulation.api_server import key_of, owner_of, with_metadata
from tests.simulation.programs import program_of
from tests.simulation.revisions import commit_of

PREVIEW_ACCOUNT = "previews"
PREVIEW_SECRET = "cloud-for-previews"
CREDENTIALS = {
    "their own credentials": {
        "serviceAccountName": PREVIEW_ACCOUNT,
        "secrets": {"cloud": PREVIEW_SECRET, "a-outputs": "a-outputs", "b-outputs": "b-outputs"},
    },
    "an account but no Secrets": {"serviceAccountName": PREVIEW_ACCOUNT},
    "the Stack's credentials": {"sameCredentials": True},
}
"""The values of spec.pullRequests."""


class Proposal(NamedTuple):
    """A change that someone asks a preview of."""

    revision: str
    has_pull_request: bool = True
    is_on_branch: bool = False
    """The preview names a branch, and not a commit's hash."""
    has_owner: bool = True


def is_preview_pod(pod):
    return PREVIEW_NAME in pod["metadata"]["annotations"]


class PreviewLedger:
    def __init__(self, world):
        self._world = world
        self._api = world.api
        self.by_key = {}
        self.stack_keys = {}
        """The Stack of every preview that there has been, by the preview's uid."""
        self.proposals = {}
        """The last Proposal of every preview that there has been, by the preview's key."""
        self._api.listeners(STACK_PREVIEWS).append(self._note_change)

    def all(self):
        return self.by_key.values()

    def of(self, stack_key):
        """Return the Stack's previews, oldest first."""
        return [preview for preview in self.all() if preview.stack == stack_key]

    def pods_of(self, preview):
        return [pod for pod in self._world.node.pods.values() if owner_of(pod) == preview.uid]

    def create(self, stack, proposal):
        key = key_of(self._api.new_id(f"{stack.key.name}-change"))
        self.proposals[key] = proposal
        obj = {"metadata": key._asdict(), "spec": self._spec_for(stack, key)}
        if proposal.has_owner:
            owner = owner_reference(STACKS, stack.key.name, stack.uid)
            obj = with_metadata(obj, ownerReferences=[owner])
        self._api.create(STACK_PREVIEWS, obj)

    def edit(self, stack, preview, revision):
        key = preview.key
        self.proposals[key] = self.proposals[key]._replace(revision=revision)
        obj = self._api.get(STACK_PREVIEWS, key)
        self._api.update(STACK_PREVIEWS, obj | {"spec": self._spec_for(stack, key)})

    def delete(self, preview):
        self._api.delete(STACK_PREVIEWS, preview.key)

    def _spec_for(self, stack, key):
        proposal = self.proposals[key]
        spec = {"stack": stack.key.name}
        if proposal.has_pull_request:
            spec["pullRequest"] = list(self.proposals).index(key) + 1
        if "branch" not in stack.spec:
            return spec | {"program": program_of(proposal.revision)}
        if proposal.is_on_branch:
            return spec | {"revision": self._world.git_host.propose(proposal.revision)}
        return spec | {"revision": commit_of(proposal.revision)}

    def _note_change(self, change):
        judge = self._world.judge
        key = ObjectKey.of(change.new or change.old)
        before = self.by_key.get(key)
        if change.new is None:
            del self.by_key[key]
            judge.preview_records.pruning_is_due(before)
            return
        preview = StackPreview.from_object(change.new)
        self.by_key[key] = preview
        self.stack_keys[preview.uid] = preview.stack
        if before and before.status != preview.status:
            judge.preview_status_written(before, preview)
