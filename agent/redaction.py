"""Hides known secret values in text. Pulumi masks its own secrets, but not the environment's."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

MASK = "[secret]"
SHORTEST = 4
# A shorter value is hidden only as a whole word, or "test" would riddle every message.
_SHORTEST_ANYWHERE = 8

_SECRET_NAME = re.compile(
    r"TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|CONNECTION_STRING|(?:_|API)KEY$|_PASS$",
    re.IGNORECASE,
)
_NAMES_A_PLACE = re.compile(r"_(?:FILE|PATH|DIR|URL|PROVIDER)$", re.IGNORECASE)
_PASSWORD_IN_URL = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")


class Redactor:
    def __init__(self) -> None:
        self._values: set[str] = set()
        self._pattern: re.Pattern[str] | None = None

    def learn_environment(self, env: Mapping[str, str], also: Iterable[str] = ()) -> None:
        """Variables that are named like secrets, those in `also`, and passwords in any URL."""
        names = {n for n in env if _SECRET_NAME.search(n) and not _NAMES_A_PLACE.search(n)}
        self.learn(env[name] for name in names.union(also) if name in env)
        self.learn(found for value in env.values() for found in _PASSWORD_IN_URL.findall(value))

    def learn(self, values: Iterable[str]) -> None:
        forms: set[str] = set()
        for value in values:
            # Messages quote values, and output is redacted a line at a time.
            forms |= {value.strip(), json.dumps(value, ensure_ascii=False)[1:-1]}
            lines = map(str.strip, value.splitlines())
            forms |= {line for line in lines if len(line) >= _SHORTEST_ANYWHERE}
        self._values |= {form for form in forms if len(form) >= SHORTEST} - {"true", "false"}
        if self._values:
            longest_first = sorted(self._values, key=len, reverse=True)
            self._pattern = re.compile("|".join(map(_as_pattern, longest_first)))

    def text(self, text: str) -> str:
        return self._pattern.sub(MASK, text) if self._pattern else text

    def strings_in(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.strings_in(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.strings_in(inner) for inner in value]
        return self.text(value) if isinstance(value, str) else value

    def surely_finds(self, text: str) -> bool:
        return any(value in text for value in self._values if len(value) >= _SHORTEST_ANYWHERE)


def without_password(url: str) -> str:
    return _PASSWORD_IN_URL.sub(lambda login: login[0].replace(f":{login[1]}@", "@"), url)


def _as_pattern(value: str) -> str:
    escaped = re.escape(value)
    return escaped if len(value) >= _SHORTEST_ANYWHERE else rf"(?<![\w-]){escaped}(?![\w-])"
