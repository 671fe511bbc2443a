"""Resolves a Pod's volumes and environment variables from the API server."""

import base64
import os
import re
from pathlib import Path

import yaml

from flumi.sandbox.node.atomic_folder import write_atomically
from flumi.sandbox.node.containers import expand
from kube.client import Client
from kube.errors import NotFound
from kube.objects import CONFIG_MAPS, SECRETS, Json, ObjectKey, Resource

ACCOUNT_VOLUME = "kube-api-access-"

_ACCOUNTS = Resource("", "v1", "serviceaccounts", "ServiceAccount")
_TOKEN_SECONDS = 7 * 86_400  # The node never renews a token.
_KINDS = {
    "secret": SECRETS,
    "configMap": CONFIG_MAPS,
}
_FILE_SOURCES = {*_KINDS, "downwardAPI"}
_METADATA_ENTRY = re.compile(r"metadata\.(annotations|labels)\['(.+)'\]")


class CannotStart(Exception):
    def __init__(self, message: str, reason: str = "CreateContainerConfigError") -> None:
        super().__init__(message)
        self.reason = reason


class PodValues:
    def __init__(self, client: Client, pod: Json, address: str, plane: Path) -> None:
        self._client = client
        self._plane = plane
        self.metadata = pod["metadata"]
        """The pod's metadata as it is now."""
        self._namespace = pod["metadata"]["namespace"]
        self._fields = {
            **{f"metadata.{name}": pod["metadata"][name] for name in ("name", "namespace", "uid")},
            "spec.serviceAccountName": pod["spec"].get("serviceAccountName", ""),
            "status.podIP": address,
        }

    async def mount(self, volume: Json, scratch: Path, claims: Path) -> Path:
        """Create the volume, and return its folder. A volume of an unsupported kind is empty."""
        if "hostPath" in volume:
            return Path(volume["hostPath"]["path"])
        if claim := volume.get("persistentVolumeClaim"):
            return Path(claims, self._namespace, claim["claimName"])
        place = Path(scratch, volume["name"])
        if volume["name"].startswith(ACCOUNT_VOLUME):
            write_atomically(place, await self._account_files())
        elif is_refreshed(volume):
            await self.refresh(volume, place)
        return place

    async def refresh(self, volume: Json, place: Path) -> None:
        """Write the present values of a volume for which `is_refreshed` is true."""
        files: dict[str, bytes] = {}
        sources = volume["projected"].get("sources", ()) if "projected" in volume else [volume]
        for source in sources:
            for kind in _FILE_SOURCES & source.keys():
                files |= await self._files(kind, source[kind])
        write_atomically(place, files)

    async def _files(self, kind: str, source: Json) -> dict[str, bytes]:
        items = source.get("items", ())
        if kind == "downwardAPI":
            return {item["path"]: (self._field(item) or "").encode() for item in items}
        data = await self._read(kind, source, binary_data=True)
        missing = [item["key"] for item in items if item["key"] not in data]
        if missing and not source.get("optional"):
            raise CannotStart(f"a volume refers to the missing {kind} key {missing[0]}")
        if not items:
            return data
        return {item["path"]: data[item["key"]] for item in items if item["key"] in data}

    def _field(self, source: Json) -> str | None:
        path = source.get("fieldRef", {}).get("fieldPath", "")
        if entry := _METADATA_ENTRY.fullmatch(path):
            return str(self.metadata.get(entry[1], {}).get(entry[2], ""))
        return self._fields.get(path)

    async def _account_files(self) -> dict[str, bytes]:
        """Return the service account files that a kubelet projects, and a kubeconfig.

        The kubeconfig is needed because the files cannot be mounted at their usual path.
        """
        metadata = {"namespace": self._namespace, "name": self._fields["spec.serviceAccountName"]}
        request = {"metadata": metadata, "spec": {"expirationSeconds": _TOKEN_SECONDS}}
        token = (await self._client.create(_ACCOUNTS, request, "token"))["status"]["token"]
        config = yaml.safe_load((self._plane / "kubeconfig").read_text())
        config["users"][0]["user"] = {"token": token}
        config["contexts"][0]["context"]["namespace"] = self._namespace
        return {
            "token": token.encode(),
            "namespace": self._namespace.encode(),
            "ca.crt": (self._plane / "tls.crt").read_bytes(),
            "kubeconfig": yaml.safe_dump(config).encode(),
        }

    async def environment(self, container: Json) -> dict[str, str]:
        env: dict[str, str] = {}
        for source in container.get("envFrom", ()):
            kind = "secret" if "secretRef" in source else "configMap"
            data = await self._read(kind, source[f"{kind}Ref"])
            env |= {source.get("prefix", "") + key: os.fsdecode(v) for key, v in data.items()}
        for entry in container.get("env", ()):
            source = entry.get("valueFrom")
            value = await self._value(source) if source else expand(entry.get("value", ""), env)
            if value is not None:
                env[entry["name"]] = value
        return env

    async def _value(self, source: Json) -> str | None:
        for kind in _KINDS:
            if reference := source.get(f"{kind}KeyRef"):
                data = await self._read(kind, reference)
                if reference["key"] in data:
                    return os.fsdecode(data[reference["key"]])
                if reference.get("optional"):
                    return None
                name = f"{_KINDS[kind].kind} {self._namespace}/{reference['name']}"
                raise CannotStart(f"couldn't find key {reference['key']} in {name}")
        return self._field(source)

    async def _read(
        self, kind: str, reference: Json, *, binary_data: bool = False
    ) -> dict[str, bytes]:
        name = reference.get("name") or reference["secretName"]
        try:
            obj = await self._client.get(_KINDS[kind], ObjectKey(self._namespace, name))
        except NotFound:
            if reference.get("optional"):
                return {}
            raise CannotStart(f'{kind.lower()} "{name}" not found') from None
        decode = base64.b64decode if kind == "secret" else str.encode
        data = {key: decode(text) for key, text in obj.get("data", {}).items()}
        binary = obj.get("binaryData", {}) if binary_data else {}
        return data | {key: base64.b64decode(text) for key, text in binary.items()}


def is_refreshed(volume: Json) -> bool:
    """Return whether the node rewrites this volume while the pod runs."""
    has_files = bool(volume.keys() & {*_FILE_SOURCES, "projected"})
    return has_files and not volume["name"].startswith(ACCOUNT_VOLUME)
