"""The parts of a pod that give the agent its download cache. This is pure."""

from agent.cache import DEFAULT_BYTES, FOLDER_VARIABLE, SIZE_VARIABLE
from controllers.api.stack_spec import DownloadCache
from controllers.api.workspace_pods import MAIN
from kube.objects import Json
from kube.quantities import amount

_VOLUME = "download-cache"
_FOLDER = "/var/cache/flumi"


def pod_parts(cache: DownloadCache) -> Json:
    size = int(amount(cache.max_size)) if cache.max_size else DEFAULT_BYTES
    variables = {FOLDER_VARIABLE: _FOLDER, SIZE_VARIABLE: str(size)}
    main = {
        "name": MAIN,
        "env": [{"name": name, "value": value} for name, value in variables.items()],
        "volumeMounts": [{"name": _VOLUME, "mountPath": _FOLDER}],
    }
    volume = {"name": _VOLUME, "persistentVolumeClaim": {"claimName": cache.claim_name}}
    return {"containers": [main], "volumes": [volume]}
