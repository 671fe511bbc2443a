"""Turns a failed request into a ForgeError that says what to do."""

import os
import ssl

import aiohttp

from controllers.stack.forges.errors import ForgeError, RequestRefused
from controllers.stack.model.forge import ForgeRepository


def rate_limited(repository: ForgeRepository, pause: float) -> ForgeError:
    return ForgeError(
        f"the rate limit of {repository.forge} is reached. Wait until it has passed,"
        " or use a token that nothing else uses",
        pause=pause,
        is_outage=True,
    )


def malformed(repository: ForgeRepository, cause: str) -> ForgeError:
    return ForgeError(
        f"the answer of {repository.forge} is malformed: {cause}."
        " Check the API's URL and the kind of forge"
    )


def unanswered(repository: ForgeRepository, error: Exception) -> ForgeError:
    """Explain an error of aiohttp. Its own text may hold the token or a proxy's password."""
    forge = repository.forge
    if isinstance(error, ssl.CertificateError):
        message = (
            f"the certificate of {forge} is not trusted."
            " Add its authority to the CA bundle, and check the host's name"
        )
    else:
        message = f"{forge} is unreachable: {_cause(error)}. Check the API's URL and the network"
    return ForgeError(message, is_outage=True)


def for_status(
    repository: ForgeRepository, status: int, explanation: str, pause: float
) -> ForgeError:
    """Explain an answer that is no success. The token must be masked in `explanation`."""
    forge = repository.forge
    detail = f"HTTP {status}: {explanation}" if explanation else f"HTTP {status}"
    if status < 400:
        message = f"{repository} has moved ({detail}). Correct its name or the API's URL"
    elif status == 401:
        message = f"{forge} does not accept the token ({detail}). Replace it with a valid one"
    elif status == 407:
        message = f"the proxy for {forge} refuses the login ({detail}). Check the proxy's URL"
    elif status == 408 or status >= 500:
        message = f"{forge} is failing ({detail}). Wait until it has recovered"
    elif pause and status in (403, 429):
        return rate_limited(repository, pause)
    else:
        message = _refusal(repository, status, detail)
        return RequestRefused(message, status=status, explanation=explanation)
    return ForgeError(message, pause=pause, is_outage=True)


def _refusal(repository: ForgeRepository, status: int, detail: str) -> str:
    if status == 403:
        return (
            f"the token lacks a right for {repository} ({detail})."
            " Check its scopes and its user's access, and that the pull request is not locked"
        )
    if status == 404:
        return (
            f"something that the request needs is not found in {repository} ({detail})."
            " Check the API's URL, the repository's name and the token's access"
        )
    return f"{repository} refuses the request ({detail}). Check the pull request there"


def _cause(error: Exception) -> str:
    match error:
        case TimeoutError():
            return "it has not answered in time"
        case aiohttp.ClientProxyConnectionError() | aiohttp.ClientHttpProxyError():
            return "the proxy has made no connection"
        case aiohttp.ClientConnectorDNSError():
            return "the host's name is unknown"
        case ssl.SSLError():
            return "the TLS handshake has failed"
        case OSError(errno=int(number)):
            return os.strerror(number).lower()
        case ValueError():
            return "the URL of the API or of the proxy is not valid"
    return "the answer has broken off, or is not HTTP"
