"""A model of the admission policy that refuses a request in another user's name.

It checks each update of a Stack. A new Stack may have any name, so that a backup can be restored.
"""

from controllers.api.annotations import APPROVED_PLAN, REJECTED_PLAN, ROLLBACK, SIGNATURE_CHECK
from kube.errors import KubeError

SIGNED_ANNOTATIONS = (APPROVED_PLAN, REJECTED_PLAN, ROLLBACK)


class FalseName(KubeError):
    """The policy's refusal. To the manager it is a plain KubeError, as the real one is."""


class SignaturePolicy:
    def __init__(self):
        self.is_installed = False

    def admit(self, obj, annotations, user):
        """Raise FalseName if the user may not give the object those annotations."""
        if not self.is_installed:
            return
        stored = obj["metadata"].get("annotations", {})
        for annotation in (*SIGNED_ANNOTATIONS, SIGNATURE_CHECK):
            value = annotations.get(annotation) or ""
            name = value.partition("\n")[0].partition(" by ")[2]
            if name not in ("", user) and value != stored.get(annotation):
                raise FalseName("ValidatingAdmissionPolicy 'flumi-signatures' denied request")
