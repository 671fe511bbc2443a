"""The label and annotations that tell drains and autoscalers whether a pod may be evicted now."""

from controllers.api.workspace_pods import PROTECTION
from kube.objects import Json

UNPROTECTED = "none"

_SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict"
_DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt"


def for_new_pod(labels: Json, annotations: Json) -> tuple[Json, Json]:
    """Return the labels and annotations, with the marks of a pod that may be evicted.

    If the user sets one of the annotations, the pod gets no label and flumi never marks it.
    """
    labels = {key: value for key, value in labels.items() if key != PROTECTION}
    if _SAFE_TO_EVICT in annotations or _DO_NOT_DISRUPT in annotations:
        return labels, annotations
    # Without the annotation, the pod's emptyDir would keep Cluster Autoscaler from evicting it.
    return labels | {PROTECTION: UNPROTECTED}, annotations | {_SAFE_TO_EVICT: "true"}


def as_patch(protection: str) -> Json:
    is_protected = protection != UNPROTECTED
    return {
        "labels": {PROTECTION: protection},
        "annotations": {
            _SAFE_TO_EVICT: "false" if is_protected else "true",
            _DO_NOT_DISRUPT: "true" if is_protected else None,
        },
    }
