"""Loads the cluster's address and credentials from a kubeconfig or the pod's service account."""

import asyncio
import atexit
import os
from pathlib import Path

import yaml

from kube.errors import BadConfiguration
from kube.library import Configuration, incluster_config, kube_config
from kube.objects import Json

_PLUGIN_SECONDS = 30
_POD_NAMESPACE_FILE = Path(incluster_config.SERVICE_TOKEN_FILENAME).with_name("namespace")


class ConfigurationSource:
    def __init__(self, kubeconfig: str | None, context: str | None) -> None:
        self._context = context
        named = kubeconfig or os.environ.get("KUBECONFIG")
        self._in_pod = not named and "KUBERNETES_SERVICE_HOST" in os.environ
        self._paths = named or str(Path.home() / ".kube" / "config")

    def __str__(self) -> str:
        return "the pod's service account" if self._in_pod else f"kubeconfig {self._paths}"

    @property
    def context(self) -> str:
        """The name of the context that is loaded. A pod's service account has none."""
        return self._context or ""

    async def load(self) -> tuple[Configuration, str]:
        """Return the client's configuration and the default namespace."""
        configuration = Configuration()
        try:
            if self._in_pod:
                incluster_config.load_incluster_config(configuration, try_refresh_token=False)
                return configuration, _POD_NAMESPACE_FILE.read_text().strip()
            return configuration, await self._load_kubeconfig(configuration)
        except BadConfiguration:
            raise
        except Exception as error:  # noqa: BLE001 - a malformed file can raise anything
            # Drop the cause, because messages from kubernetes-asyncio and PyYAML can quote tokens.
            raise BadConfiguration(f"cannot use {self}: {self._describe(error)}") from None

    async def _load_kubeconfig(self, configuration: Configuration) -> str:
        """Fill in `configuration`, and return the context's namespace."""
        context, user = self._choose_context()
        if any(field == "as" or field.startswith("as-") for field in user):
            raise BadConfiguration(f"{self} asks to impersonate, which flumi does not do")
        try:
            async with asyncio.timeout(_PLUGIN_SECONDS):
                await kube_config.load_kube_config(
                    self._paths, self._context, configuration, persist_config=False
                )
        except Exception:
            if not user.get("exec"):
                raise
        # When a plugin fails, kubernetes-asyncio raises an unclear error or continues without
        # credentials.
        if user.get("exec") and not (authorization_in(configuration) or configuration.cert_file):
            plugin = user["exec"].get("command")
            raise BadConfiguration(f"the credential plugin {plugin} of {self} failed or hung")
        return context.get("namespace") or "default"

    def _choose_context(self) -> tuple[Json, Json]:
        """Return the selected context and its user."""
        files = [Path(path).expanduser() for path in self._paths.split(os.pathsep) if path]
        configs = [yaml.safe_load(file.read_bytes()) or {} for file in files if file.exists()]
        if not configs:
            raise BadConfiguration(f"{self} does not exist; pass --kubeconfig or set KUBECONFIG")
        contexts = _entries_by_name(configs, "contexts")
        users = _entries_by_name(configs, "users")
        wanted = [self._context, *(config.get("current-context") for config in configs)]
        name = next(filter(None, wanted), None)
        if name not in contexts:
            problem = f"no context {name!r}" if name else "no current-context"
            raise BadConfiguration(f"{self} has {problem}; its contexts: {', '.join(contexts)}")
        self._context = name
        context = contexts[name]["context"]
        return context, users.get(context.get("user"), {}).get("user") or {}

    def _describe(self, error: Exception) -> str:
        if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
            return f"invalid YAML at line {error.problem_mark.line + 1}"
        if self._in_pod or isinstance(error, OSError) or str(error).startswith("File does not"):
            return str(error)
        return "its context, cluster or user is malformed; see `kubectl config view --minify`"


def _entries_by_name(configs: list[Json], section: str) -> dict[str, Json]:
    """Merge one section of all the files. As in kubectl, the first file that has a name wins."""
    entries = (entry for config in reversed(configs) for entry in config.get(section) or [])
    return {entry["name"]: entry for entry in entries}


def server_in(configuration: Configuration) -> str:
    return str(configuration.host).rstrip("/")


def authorization_in(configuration: Configuration) -> str | None:
    header: str = configuration.api_key.get("BearerToken", "")
    return header.strip() or None  # A token file usually ends in a newline.


def remove_temporary_files() -> None:
    # kubernetes-asyncio copies embedded keys to temporary files and deletes them only at exit.
    # After SIGKILL they would stay forever.
    kube_config._cleanup_temp_files()
    atexit.unregister(kube_config._cleanup_temp_files)
