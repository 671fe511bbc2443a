"""The sandbox's node, but with each container in its image: real mounts, as the pod's user."""

import json
import os
import sys
from urllib.parse import urlsplit

import yaml

from flumi.sandbox.node.containers import expand, source_of
from flumi.sandbox.node.node import main
from flumi.sandbox.node.pod import PodRunner
from flumi.sandbox.node.values import CannotStart
from tests.image import container as launcher


class ImageRunner(PodRunner):
    def invocation(self, container, home, volumes, own):
        image = json.loads(os.environ["TEST_IMAGES"]).get(container["image"])
        if image is None:
            raise CannotStart(f"cannot pull {container['image']}", "ErrImagePull")
        with open(os.path.join(sys.argv[1], "kubeconfig")) as file:
            server = urlsplit(yaml.safe_load(file)["clusters"][0]["cluster"]["server"])
        env = dict(entry.split("=", 1) for entry in image["Env"])
        env |= {
            "KUBERNETES_SERVICE_HOST": server.hostname,
            "KUBERNETES_SERVICE_PORT": str(server.port),
        }
        env |= {
            "PULUMI_SKIP_UPDATE_CHECK": "true",
            "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
        }
        mounts = {m["mountPath"]: source_of(m, volumes, home) for m in container["volumeMounts"]}
        if not container.get("securityContext", {}).get("readOnlyRootFilesystem"):
            mounts = {"/tmp": home / "tmp", env["HOME"]: home / "home"} | mounts
        mounts[container["terminationMessagePath"]] = home / "report"
        words = container.get("command", image.get("Entrypoint")) + container.get("args", [])
        plan = {
            "root": image["root"],
            "mounts": {path: str(place) for path, place in mounts.items()},
            "user": self._pod["spec"]["securityContext"]["runAsUser"],
            "folder": container.get("workingDir") or image.get("WorkingDir") or "/",
            "command": [expand(word, own) for word in words],
        }
        return [sys.executable, "-I", launcher.__file__, json.dumps(plan)], home, env | own


if __name__ == "__main__":
    main(ImageRunner)
