"""Loads the cluster's address and credentials with kubernetes-asyncio, and opens a session."""

import asyncio
import atexit
import os
import time
from pathlib import Path

import structlog
import yaml

from kube.errors import BadConfiguration
from kube.library import Configuration, RESTClientObject, incluster_config, kube_config
from kube.objects import Json
from kube.proxies import proxy_for

log = structlog.get_logger()

_TOKEN_MAX_AGE_SECONDS = 60
# This keeps a series of refused requests from running a credential plugin for each one.
_TOKEN_MIN_AGE_SECONDS = 1
_REREAD_WAIT_SECONDS = 5
_PLUGIN_SECONDS = 30
_POD_NAMESPACE_FILE = Path(incluster_config.SERVICE_TOKEN_FILENAME).with_name("namespace")


class Connection:
    def __init__(
        self, source: "_ConfigurationSource", configuration: Configuration, default_namespace: str
    ) -> None:
        # With trust_env, aiohttp looks for proxies and .netrc on every request.
        configuration.trust_env = False
        configuration.connection_pool_maxsize = 0  # Callers bound their own concurrency.
        # Many cluster CAs do not meet the strict X.509 rules of newer Python versions.
        configuration.disable_strict_ssl_verification = True
        self.session = RESTClientObject(configuration).pool_manager
        self.server = _server_in(configuration)
        self.server_name: str | None = configuration.tls_server_name
        self.proxy: str | None = configuration.proxy or proxy_for(self.server)
        self.default_namespace = default_namespace
        self._source = source
        self._authorization = _authorization_in(configuration)
        self._read_at = time.monotonic()
        self._rereading: asyncio.Task[None] | None = None

    @classmethod
    async def open(cls, kubeconfig: str | None = None, context: str | None = None) -> "Connection":
        """Load the configuration and open a session.

        The first of these is used: `kubeconfig`, KUBECONFIG, the pod's service account,
        ~/.kube/config.
        """
        source = _ConfigurationSource(kubeconfig, context)
        try:
            return cls(source, *await source.load())
        except OSError as error:
            raise BadConfiguration(f"cannot load the certificates of {source}: {error}") from error
        finally:
            _remove_temporary_files()

    async def authorization(self, *, refused: bool = False) -> str | None:
        """Return the Authorization header.

        Tokens rotate, so the credentials are read again when they are old or were refused.
        """
        max_age = _TOKEN_MIN_AGE_SECONDS if refused else _TOKEN_MAX_AGE_SECONDS
        # Read in the background, because a credential plugin may hang while the old token still
        # works.
        if not self._rereading and time.monotonic() - self._read_at > max_age:
            self._rereading = asyncio.create_task(self._reread())
        if refused and self._rereading:
            await asyncio.wait([self._rereading], timeout=_REREAD_WAIT_SECONDS)
        return self._authorization

    async def _reread(self) -> None:
        try:
            configuration, _ = await self._source.load()
            # After `kubectl config use-context`, the new token may belong to another cluster.
            if _server_in(configuration) == self.server:
                self._authorization = _authorization_in(configuration)
        except BadConfiguration as error:
            log.warning("cannot reload the credentials; keeping the old ones", error=str(error))
        finally:
            _remove_temporary_files()
            self._read_at = time.monotonic()
            self._rereading = None


class _ConfigurationSource:
    def __init__(self, kubeconfig: str | None, context: str | None) -> None:
        self._context = context
        named = kubeconfig or os.environ.get("KUBECONFIG")
        self._in_pod = not named and "KUBERNETES_SERVICE_HOST" in os.environ
        self._paths = named or str(Path.home() / ".kube" / "config")

    def __str__(self) -> str:
        return "the pod's service account" if self._in_pod else f"kubeconfig {self._paths}"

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
        if user.get("exec") and not (_authorization_in(configuration) or configuration.cert_file):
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


def _server_in(configuration: Configuration) -> str:
    return str(configuration.host).rstrip("/")


def _authorization_in(configuration: Configuration) -> str | None:
    header: str = configuration.api_key.get("BearerToken", "")
    return header.strip() or None  # A token file usually ends in a newline.


def _remove_temporary_files() -> None:
    # kubernetes-asyncio copies embedded keys to temporary files and deletes them only at exit.
    # After SIGKILL they would stay forever.
    kube_config._cleanup_temp_files()
    atexit.unregister(kube_config._cleanup_temp_files)
