"""Hides known secret values in text. Pulumi masks its own secrets, but not the environment's."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

MASK = "[secret]"
SHORTEST = 4
# A shorter value is hidden only as a whole word, or "test" would riddle every message.
_SHORTEST_ANYWHERE = 8

_MAX_LINES = 500
# In an event, these are Pulumi's own words, which a secret may equal by chance.
_STRUCTURAL = frozenset({"op", "urn", "type", "provider", "parent", "severity", "color"})

_SECRET_NAME = re.compile(
    r"TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|CONNECTION_STRING|(?:_|API)KEY$|_PASS$",
    re.IGNORECASE,
)
_NAMES_A_PLACE = re.compile(r"_(?:FILE|PATH|DIR|URL|PROVIDER)$", re.IGNORECASE)
_PASSWORD_PARAMETER = re.compile(r"(?<=[?&]password=)[^&\s]+")
_PASSWORD_IN_URL = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")


class Redactor:
    def __init__(self) -> None:
        self._of_environment: set[str] = set()
        self._of_config: set[str] = set()
        self._update()

    def learn_environment(self, env: Mapping[str, str], also: Iterable[str] = ()) -> None:
        """Variables that are named like secrets, those in `also`, and passwords in any URL."""
        names = {n for n in env if _SECRET_NAME.search(n) and not _NAMES_A_PLACE.search(n)}
        self.learn(env[name] for name in names.union(also) if name in env)
        for pattern in (_PASSWORD_IN_URL, _PASSWORD_PARAMETER):
            self.learn(found for value in env.values() for found in pattern.findall(value))

    def learn(self, values: Iterable[str]) -> None:
        self._of_environment = self._of_environment | _forms_of(values)
        self._update()

    def learn_config(self, values: Iterable[str]) -> None:
        """These mark no output as secret, since Pulumi follows its own secrets itself."""
        self._of_config = self._of_config | _forms_of(values)
        self._update()

    def forget_config(self) -> None:
        self._of_config = set()
        self._update()

    def _update(self) -> None:
        known = sorted(self._of_environment | self._of_config, key=len, reverse=True)
        self._long = [value for value in known if len(value) >= _SHORTEST_ANYWHERE]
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

    def strings_in(self, value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {key: self.strings_in(inner, key) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.strings_in(inner) for inner in value]
        if not isinstance(value, str) or (key in _STRUCTURAL and not self.surely_finds(value)):
            return value
        return self.text(value)

    def surely_finds(self, text: str) -> bool:
        return any(v in text for v in self._of_environment if len(v) >= _SHORTEST_ANYWHERE)


def without_password(url: str) -> str:
    url = _PASSWORD_PARAMETER.sub("", url)
    return _PASSWORD_IN_URL.sub(lambda login: login[0].replace(f":{login[1]}@", "@"), url)


def _forms_of(values: Iterable[str]) -> set[str]:
    """Messages quote values, and output is redacted a line at a time."""
    forms: set[str] = set()
    for value in values:
        quoted = (json.dumps(value), json.dumps(value, ensure_ascii=False), repr(value))
        forms |= {value.strip(), *(text[1:-1] for text in quoted)}
        lines = map(str.strip, value.splitlines()[:_MAX_LINES])
        forms |= {line for line in lines if len(line) >= _SHORTEST_ANYWHERE}
    return {form for form in forms if len(form) >= SHORTEST} - {"true", "false"}
