"""Resolves a Pod's volumes and environment variables from the API server."""

import base64
import os
from pathlib import Path

import yaml

from flumi.sandbox.node.containers import expand
from kube.client import Client
from kube.errors import NotFound
from kube.objects import SECRETS, Json, ObjectKey, Resource

ACCOUNT_VOLUME = "kube-api-access-"

_ACCOUNTS = Resource("", "v1", "serviceaccounts", "ServiceAccount")
_TOKEN_SECONDS = 7 * 86_400  # The node never renews a token.
_KINDS = {
    "secret": SECRETS,
    "configMap": Resource("", "v1", "configmaps", "ConfigMap"),
}


class CannotStart(Exception):
    def __init__(self, message: str, reason: str = "CreateContainerConfigError") -> None:
        super().__init__(message)
        self.reason = reason


class PodValues:
    def __init__(self, client: Client, pod: Json, address: str, plane: Path) -> None:
        self._client = client
        self._plane = plane
        self._pod = pod
        self._namespace = pod["metadata"]["namespace"]
        self._fields = {
            **{f"metadata.{name}": pod["metadata"][name] for name in ("name", "namespace", "uid")},
            "spec.serviceAccountName": pod["spec"].get("serviceAccountName", ""),
            "status.podIP": address,
        }

    async def volumes(self, scratch: Path, claims: Path) -> dict[str, Path]:
        """Create or update the volumes, and return their folders by name.

        A volume of an unsupported kind is an empty folder.
        """
        places = {}
        for volume in self._pod["spec"].get("volumes", ()):
            place = scratch / volume["name"]
            if "hostPath" in volume:
                place = Path(volume["hostPath"]["path"])
            elif claim := volume.get("persistentVolumeClaim"):
                place = claims / self._namespace / claim["claimName"]
            elif volume["name"].startswith(ACCOUNT_VOLUME) and not place.exists():
                _write_volume(place, await self._account_files(), None)
            for kind in _KINDS.keys() & volume.keys():
                _write_volume(
                    place, await self._read(kind, volume[kind]), volume[kind].get("items")
                )
            places[volume["name"]] = place
        return places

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
        return self._fields.get(source.get("fieldRef", {}).get("fieldPath"))

    async def _read(self, kind: str, reference: Json) -> dict[str, bytes]:
        name = reference.get("name") or reference["secretName"]
        try:
            obj = await self._client.get(_KINDS[kind], ObjectKey(self._namespace, name))
        except NotFound:
            if reference.get("optional"):
                return {}
            raise CannotStart(f'{kind.lower()} "{name}" not found') from None
        decode = base64.b64decode if kind == "secret" else str.encode
        return {key: decode(text) for key, text in obj.get("data", {}).items()}


def _write_volume(folder: Path, data: dict[str, bytes], items: list[Json] | None) -> None:
    if items:
        data = {item["path"]: data[item["key"]] for item in items if item["key"] in data}
    folder.mkdir(parents=True, exist_ok=True)
    for stale in {path for path in folder.iterdir() if path.is_file() and path.name not in data}:
        stale.unlink()
    for name, content in data.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        temporary = folder.with_name(f"{folder.name}.new")
        temporary.write_bytes(content)
        temporary.replace(folder / name)
