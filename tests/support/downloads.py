"""A Python and a TypeScript project whose package and plugin come from a server on loopback."""

import base64
import hashlib
import io
import json
import os
import sys
import zipfile
from pathlib import Path

from flumi.sandbox.tools import ensure_prefix
from tests.support.cluster import unique
from tests.support.loading import LoadingAgent
from tests.support.projects import project
from tests.support.servers import http_server, reply
from tests.support.tarballs import tarball


def wheel_metadata(name):
    return {
        f"{name}-1.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n",
        f"{name}-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        f"{name}-1.dist-info/RECORD": "",
    }


def _wheel(name, files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as wheel:
        for path, text in (wheel_metadata(name) | files).items():
            wheel.writestr(path, text)
    return stream.getvalue()


class Registry:
    """It lets clients keep its files for a year, and its lists of versions for five minutes."""

    def __init__(self, cleanup, host="127.0.0.1"):
        """It listens on loopback. `host` is the address by which its clients reach it."""
        self.downloads = []
        self.url = cleanup.enter_context(http_server(self._answer)).replace("127.0.0.1", host)
        plugin = {"resource": True, "name": "thing", "version": "1.0.0", "server": self.url}
        self._package = {"name": "thing", "version": "1.0.0", "pulumi": plugin}
        in_wheel = {
            "pulumi_thing/pulumi-plugin.json": json.dumps(plugin),
            "pulumi_thing/__init__.py": "",
        }
        self._files = {
            "pulumi_thing-1-py3-none-any.whl": _wheel("pulumi_thing", in_wheel),
            "setuptools-1-py3-none-any.whl": _wheel("setuptools", {}),
            "wheel-1-py3-none-any.whl": _wheel("wheel", {}),
            "thing-1.0.0.tgz": tarball({"package/package.json": json.dumps(self._package)}),
            "pulumi-resource-thing-v1.0.0-linux-amd64.tar.gz": tarball(
                {"pulumi-resource-thing": "a"}
            ),
        }

    def project_for(self, runtime):
        if runtime == "python":
            runtime = {"name": "python", "options": {"virtualenv": "venv"}}
            return project(runtime=runtime) | {
                "requirements.txt": "pulumi_thing",
                "__main__.py": "",
            }
        own = {"name": "app", "dependencies": {"thing": "1.0.0"}}
        return project(runtime="nodejs") | {"package.json": json.dumps(own), "index.ts": ""}

    def _answer(self, handler):
        name = handler.path.strip("/").rpartition("/")[2]
        if name in self._files:
            self.downloads.append(name)
            lasting = {"Cache_Control": "max-age=31536000, immutable, public"}
            reply(handler, 200, self._files[name], **lasting, Date=handler.date_time_string())
        elif name == "thing":
            digest = base64.b64encode(hashlib.sha512(self._files["thing-1.0.0.tgz"]).digest())
            place = {
                "tarball": f"{self.url}/thing-1.0.0.tgz",
                "integrity": f"sha512-{digest.decode()}",
            }
            versions = {"1.0.0": self._package | {"dist": place}}
            listing = json.dumps(
                {"name": "thing", "dist-tags": {"latest": "1.0.0"}, "versions": versions}
            )
            reply(
                handler,
                200,
                listing.encode(),
                Content_Type="application/json",
                Cache_Control="max-age=300",
            )
        else:
            links = "".join(
                f'<a href="/{file}">{file}</a>' for file in self._files if file.endswith(".whl")
            )
            reply(
                handler, 200, links.encode(), Content_Type="text/html", Cache_Control="max-age=300"
            )


def install_in_a_new_pod(registry, runtime, env, folder):
    """Return the pod's folder and what was downloaded. The cache is in `folder`."""
    pod, host = folder / unique("pod"), Path(sys.prefix, "conformance/nodejs")
    path = env["PATH"]
    if runtime == "nodejs":
        assert host.exists(), "run `make conformance`"
        path = f"{host}:{ensure_prefix(['nodejs==22.22.3'], print)}/bin:{path}"
    env = env | {
        "PATH": path,
        "FLUMI_DOWNLOAD_CACHE": str(folder / "volume"),
        "HOME": str(pod / "home"),
        "XDG_CACHE_HOME": str(pod / "home/.cache"),
        "PULUMI_HOME": str(pod / "home/.pulumi"),
        "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "false",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_INDEX_URL": f"{registry.url}/simple",
        "PIP_EXTRA_INDEX_URL": "",
        "PIP_TRUSTED_HOST": "127.0.0.1",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    }
    for name, value in {
        "registry": registry.url,
        "audit": "false",
        "update_notifier": "false",
    }.items():
        env |= {f"npm_config_{name}": value, f"NPM_CONFIG_{name.upper()}": value}
    files, before = registry.project_for(runtime), len(registry.downloads)
    assert LoadingAgent(pod / "workspace", files, env=env).load(files)
    return pod, registry.downloads[before:]
