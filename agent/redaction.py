"""Hides known secret values in text.

Pulumi masks the values that it knows to be secret, but not secrets in environment variables.
"""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

MASK = "[secret]"
_MIN_LENGTH = 4
# A shorter secret is hidden only as a whole word. Otherwise a secret such as "test" would also hide
# parts of ordinary words.
_MIN_SUBSTRING_LENGTH = 8

_MAX_LINES = 500
# Pulumi itself chooses the values of these keys in an event. A secret may equal one by chance, so
# they are masked only if they contain a long secret from the environment.
_STRUCTURAL_KEYS = frozenset({"op", "urn", "type", "provider", "parent", "severity", "color"})

_SECRET_NAME = re.compile(
    r"TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|CONNECTION_STRING|(?:_|API)KEY$|_PASS$",
    re.IGNORECASE,
)
_LOCATION_NAME = re.compile(r"_(?:FILE|PATH|DIR|URL|PROVIDER)$", re.IGNORECASE)
_PASSWORD_PARAMETER = re.compile(r"(?<=[?&]password=)[^&\s]+")
_PASSWORD_IN_URL = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")


class Redactor:
    """Remembers secret values, and replaces them with `MASK` in whatever it is given."""

    def __init__(self) -> None:
        self._environment_secrets: set[str] = set()
        self._config_secrets: set[str] = set()
        self._update()

    def learn_environment(self, env: Mapping[str, str], also: Iterable[str] = ()) -> None:
        """Learn the secrets in an environment.

        These are the variables whose names look secret, the variables named in `also`, and the
        password of any URL in any variable.
        """
        names = {n for n in env if _SECRET_NAME.search(n) and not _LOCATION_NAME.search(n)}
        self.learn(env[name] for name in names.union(also) if name in env)
        for pattern in (_PASSWORD_IN_URL, _PASSWORD_PARAMETER):
            self.learn(found for value in env.values() for found in pattern.findall(value))

    def learn(self, values: Iterable[str]) -> None:
        """Learn secrets that Pulumi does not know about, such as the files of a mounted Secret."""
        self._environment_secrets = self._environment_secrets | _spellings_of(values)
        self._update()

    def learn_config(self, values: Iterable[str]) -> None:
        """Learn secret configuration values.

        They are hidden in text, but do not make an output secret, because Pulumi tracks them
        itself.
        """
        self._config_secrets = self._config_secrets | _spellings_of(values)
        self._update()

    def forget_config(self) -> None:
        self._config_secrets = set()
        self._update()

    def _update(self) -> None:
        known = sorted(self._environment_secrets | self._config_secrets, key=len, reverse=True)
        self._long = [value for value in known if len(value) >= _MIN_SUBSTRING_LENGTH]
        words = "|".join(map(re.escape, known[len(self._long) :]))
        self._words = re.compile(rf"(?<![\w-])(?:{words})(?![\w-])") if words else None

    def text(self, text: str) -> str:
        for value in self._long:
            text = text.replace(value, MASK)
        return self._words.sub(MASK, text) if self._words else text

    def url(self, url: str) -> str:
        for password in _PASSWORD_IN_URL.findall(url):
            url = url.replace(f":{password}@", f":{MASK}@")
        return _PASSWORD_PARAMETER.sub(MASK, self.text(url))

    def json_value(self, value: Any, key: str = "") -> Any:
        """Return a copy of a JSON value, such as an event, with secrets masked in its strings."""
        if isinstance(value, dict):
            return {key: self.json_value(inner, key) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.json_value(inner) for inner in value]
        if not isinstance(value, str):
            return value
        if key in _STRUCTURAL_KEYS and not self.has_environment_secret(value):
            return value
        return self.text(value)

    def has_environment_secret(self, text: str) -> bool:
        """Return whether the text contains an environment secret too long to match by chance."""
        return any(v in text for v in self._environment_secrets if len(v) >= _MIN_SUBSTRING_LENGTH)


def without_password(url: str) -> str:
    url = _PASSWORD_PARAMETER.sub("", url)
    return _PASSWORD_IN_URL.sub(lambda login: login[0].replace(f":{login[1]}@", "@"), url)


def _spellings_of(values: Iterable[str]) -> set[str]:
    """Return each way in which the values may appear in text.

    Messages often quote and escape a value. Output is redacted one line at a time, so each line of
    a value counts too.
    """
    forms: set[str] = set()
    for value in values:
        quoted = (json.dumps(value), json.dumps(value, ensure_ascii=False), repr(value))
        forms |= {value.strip(), *(text[1:-1] for text in quoted)}
        lines = map(str.strip, value.splitlines()[:_MAX_LINES])
        forms |= {line for line in lines if len(line) >= _MIN_SUBSTRING_LENGTH}
    return {form for form in forms if len(form) >= _MIN_LENGTH} - {"true", "false"}
