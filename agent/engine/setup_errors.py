"""Recognises the failures that come from a stack's backend or settings, and need a person.

The wordings are those of Pulumi 3.125 and 3.277.
"""

import re

from agent import errors


def _error_starting(*wordings: str) -> re.Pattern[str]:
    return re.compile(rf"^error: (?:{'|'.join(wordings)})", re.MULTILINE)


_NO_TOKEN = _error_starting(r".*PULUMI_ACCESS_TOKEN must be set")
_BAD_TOKEN = _error_starting(
    r".*invalid access token",
    r".*Unauthorized: No credentials provided",
    r".*this command requires logging in",
    r".*SAML SSO authentication is required",
    r"\[401\]",
)
_BAD_BACKEND = _error_starting(
    # These come from a folder, a bucket or a database.
    r"unable to open (?:bucket|state directory|state database) ",
    r'(?:read|write) "\.pulumi/meta\.yaml"',
    r"error listing stacks: ",
    r"missing google credentials|state store unsupported|corrupt store",
    r"\n=+\nLegacy DIY state is no longer supported",
    # These come from Pulumi Cloud. Pulumi takes any URL that it does not understand for that.
    r"getting user info from ",
    r"(?:performing|creating new) HTTP request: ",
    r"(?:could not create stack: )?\[403\]|could not create stack: \[404\]",
    r".*set as the default organization does not exist",
)
_NOT_PULUMI_CLOUD = re.compile(
    r"^Logging in using access token.*\nerror: (?:\[404\]|unmarshalling response)", re.MULTILINE
)
# A backend that is overloaded or drops a connection may work at the next try.
_TEMPORARY_FAULT = re.compile(
    r"(?:status ?code: |\[|Error |RESPONSE )(?:5\d\d|429)\b|rate-limit|connection reset|: EOF",
    re.IGNORECASE,
)
_MANAGED_ENVIRONMENT = _error_starting(r".*stacks with an ESC-managed environment don't use")


def setup_error(stderr: str, message: str) -> errors.AgentError | None:
    """Return an error that names the cause and then gives `message`, if the cause is known."""
    if _NO_TOKEN.search(stderr):
        return errors.InvalidAccessToken(
            "Pulumi has no access token for Pulumi Cloud. Give it one, or name another backend with"
            f" a URL that starts with s3://, gs://, azblob:// or file://. Pulumi says: {message}"
        )
    if _BAD_TOKEN.search(stderr):
        return errors.InvalidAccessToken(
            f"Pulumi Cloud refused the access token. Pulumi says: {message}"
        )
    is_bad_backend = _BAD_BACKEND.search(stderr) or _NOT_PULUMI_CLOUD.search(stderr)
    if is_bad_backend and not _TEMPORARY_FAULT.search(stderr):
        return errors.BackendUnavailable(
            f"Pulumi cannot use the backend. Check its URL and credentials. Pulumi says: {message}"
        )
    if _MANAGED_ENVIRONMENT.search(stderr):
        return errors.SettingRefused(
            "the stack takes its configuration only from the environment in its stack file, so"
            f" move the given values there. Pulumi says: {message}"
        )
    return None
