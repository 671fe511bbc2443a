"""Parses a repository's URL, and separates the login that may be typed into it. This is pure."""

import re
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, urlsplit

MAX_URL_LENGTH = 2048

DEFAULT_PORTS = {"https": 443, "http": 80, "ssh": 22}
_SSH_ALIASES = ("git+ssh", "ssh+git")
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]{0,19})://", re.IGNORECASE)
_HELPER = re.compile(r"[a-z][a-z0-9+.-]*::", re.IGNORECASE)
_SCP_FORM = re.compile(r"(?:([^@:/]+)@)?(\[[^\]/]+\]|[^@:/]+):(?:(\d{1,5}):)?(.+)")
_HOST = re.compile(r"(?:\w[\w-]{0,62}\.)*\w[\w-]{0,62}\.?|[0-9a-f]*:[0-9a-f:.]+", re.ASCII)
_PATH_PUNCTUATION = "/%~+!$&'()*,;=:"
_FORMS = "use https://HOST/PATH, ssh://HOST/PATH or USER@HOST:PATH"


@dataclass(frozen=True, slots=True)
class RepositoryUrl:
    """A parsed URL. `str()` gives it without its login, which is the only form to show."""

    scheme: str
    host: str
    port: int
    path: str
    text: str
    username: str = field(default="", repr=False)
    password: str = field(default="", repr=False)

    def __str__(self) -> str:
        return self.text

    @property
    def has_login(self) -> bool:
        """Whether the URL holds a credential. In an HTTP URL, even the user is often a token.

        An SSH URL's user is no secret.
        """
        return self.scheme != "ssh" and bool(self.username or self.password)


def parse_url(text: str) -> RepositoryUrl | str:
    """Return the URL, or the words that say what is wrong with it. They never quote the URL."""
    text = text.strip()
    if len(text) > MAX_URL_LENGTH or not text.isprintable():
        return f"has a control character, or more than {MAX_URL_LENGTH} characters"
    if _HELPER.match(text):
        return f"names a remote helper, which flumi does not run: {_FORMS}"
    if scheme := _SCHEME.match(text):
        url = _parse_with_scheme(scheme[1].lower(), text)
    elif (scp := _SCP_FORM.fullmatch(text)) and scp[2].lower() not in (*DEFAULT_PORTS, "file"):
        user, host, port, path = scp.groups("")
        url = RepositoryUrl(
            scheme="ssh",
            host=host.strip("[]").lower(),
            port=int(port or 22),
            path=path,
            text=text,
            username=user,
        )
    else:
        return f"is a local path or lacks its ://, so flumi does not read it: {_FORMS}"
    if isinstance(url, str):
        return url
    return _problem_of(url) or url


def _parse_with_scheme(scheme: str, text: str) -> RepositoryUrl | str:
    scheme = "ssh" if scheme in _SSH_ALIASES else scheme
    if scheme not in DEFAULT_PORTS:
        return f"uses {scheme}://, which flumi does not read: {_FORMS}"
    try:
        parts = urlsplit(text)
        port = parts.port
    except ValueError:
        advice = "In a password, write / as %2F, # as %23 and ? as %3F"
        return f"has a malformed host or port. Put a / between the host and the path. {advice}"
    if parts.query or parts.fragment:
        return "has a ? or a #, which a repository's URL cannot have"
    username = unquote(parts.username or "")
    password = unquote(parts.password or "")
    place = parts.netloc.rpartition("@")[2]
    path = quote(parts.path, f"{_PATH_PUNCTUATION}@")
    if scheme == "ssh" and username:
        place = f"{quote(username)}@{place}"
    return RepositoryUrl(
        scheme=scheme,
        host=parts.hostname or "",
        port=port or DEFAULT_PORTS[scheme],
        path=unquote(path) if scheme == "ssh" else path,
        text=f"{scheme}://{place}{path}",
        username=username,
        password=password,
    )


def _problem_of(url: RepositoryUrl) -> str | None:
    at_signs_before_host = 1 if url.scheme == "ssh" and url.username else 0
    # A password with a slash ends the host too early, and its rest would be shown as the path.
    if "@" in url.path and url.text.count("@") > at_signs_before_host:
        return "has an @ after its host. Write it as %40, and in a password write / as %2F"
    if not _HOST.fullmatch(url.host) or url.port > 65535:
        return f"has no valid host: {_FORMS}"
    if url.path.startswith("-") or not url.path.isprintable():
        return "has a path that starts with a dash, or holds a control character"
    return None
