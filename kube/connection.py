"""Opens a session with the API server, and keeps its credentials up to date."""

import asyncio
import time

import aiohttp
import structlog

from kube.configuration import (
    ConfigurationSource,
    authorization_in,
    remove_temporary_files,
    server_in,
)
from kube.errors import BadConfiguration
from kube.library import Configuration, RESTClientObject
from kube.proxies import proxy_for

log = structlog.get_logger()

_TOKEN_MAX_AGE_SECONDS = 60
# This keeps a series of refused requests from running a credential plugin for each one.
_TOKEN_MIN_AGE_SECONDS = 1
_REREAD_WAIT_SECONDS = 5


class Connection:
    def __init__(
        self, source: ConfigurationSource, configuration: Configuration, default_namespace: str
    ) -> None:
        self.session = _new_session(configuration)
        self.server = server_in(configuration)
        self.server_name: str | None = configuration.tls_server_name
        self.proxy: str | None = configuration.proxy or proxy_for(self.server)
        self.default_namespace = default_namespace
        self.context = source.context
        self._source = source
        self._authorization = authorization_in(configuration)
        self._was_refused = False
        self._read_at = time.monotonic()
        self._rereading: asyncio.Task[None] | None = None

    @classmethod
    async def open(cls, kubeconfig: str | None = None, context: str | None = None) -> "Connection":
        """Load the configuration and open a session.

        The first of these is used: `kubeconfig`, KUBECONFIG, the pod's service account,
        ~/.kube/config.
        """
        source = ConfigurationSource(kubeconfig, context)
        try:
            return cls(source, *await source.load())
        except OSError as error:
            raise BadConfiguration(f"cannot load the certificates of {source}: {error}") from error
        finally:
            remove_temporary_files()

    async def authorization(self, *, refused: bool = False) -> str | None:
        """Return the Authorization header.

        Tokens rotate, so the credentials are read again when they are old or were refused.
        """
        self._was_refused |= refused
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
            if server_in(configuration) == self.server:
                self._authorization = authorization_in(configuration)
                if self._was_refused and configuration.cert_file:
                    await self._use_certificate_in(configuration)
        except (BadConfiguration, OSError) as error:
            log.warning("cannot reload the credentials; keeping the old ones", error=str(error))
        finally:
            remove_temporary_files()
            self._was_refused = False
            self._read_at = time.monotonic()
            self._rereading = None

    async def _use_certificate_in(self, configuration: Configuration) -> None:
        """A connection keeps the certificate with which it began, so all are replaced."""
        refused_session = self.session
        self.session = _new_session(configuration)
        await refused_session.close()


def _new_session(configuration: Configuration) -> aiohttp.ClientSession:
    # With trust_env, aiohttp looks for proxies and .netrc on every request.
    configuration.trust_env = False
    configuration.connection_pool_maxsize = 0  # Callers bound their own concurrency.
    # Many cluster CAs do not meet the strict X.509 rules of newer Python versions.
    configuration.disable_strict_ssl_verification = True
    return RESTClientObject(configuration).pool_manager
