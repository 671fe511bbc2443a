"""Remembers the secrets that the agent has met, and masks them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from agent.redaction.index import SecretIndex
from agent.redaction.names import is_credential
from agent.redaction.parts import NamedValue, Part, is_ordinary, is_plain, parts_of
from agent.redaction.urls import DecodedText, Span, credential_spans, credentials_in, url_decodings

MASK = "[secret]"
REMEMBERED_CHARACTERS = 2**19
"""The limit on secrets from earlier states and configurations. The oldest go first."""
_MIN_CHARACTERS_COUNTED = 100
_PULUMI_MIN_LENGTH = 3

# Pulumi itself chooses the values of these keys in an event. A secret may equal one by chance, so
# they are masked only if they contain a secret from the environment that is not guessable.
_STRUCTURAL_KEYS = frozenset({"op", "type", "severity", "color"})


class _Secrets:
    """A set of secrets that never changes, so that other threads can search it."""

    def __init__(self, parts: Iterable[Part] = ()) -> None:
        self.parts = frozenset(parts)
        self.in_messages = SecretIndex(part.text for part in self.parts)
        self.in_outputs = SecretIndex(part.text for part in self.parts if part.hides_outputs)

    def plus(self, parts: Iterable[Part]) -> "_Secrets":
        return _Secrets(self.parts.union(parts))


def _only_for_messages(secrets: Iterable[str]) -> _Secrets:
    return _Secrets(
        Part(part.text, hides_outputs=False) for secret in secrets for part in parts_of(secret)
    )


class Redactor:
    def __init__(self) -> None:
        self._environment = _Secrets()
        self._config = _Secrets()
        self._config_values: set[str] = set()
        self._state = _Secrets()
        self._state_values: set[str] = set()
        self._remembered = _Secrets()
        self._remembered_values: dict[str, None] = {}
        self._remainders = SecretIndex(())

    def learn_environment(
        self, env: Mapping[str, str], also: Iterable[str] = (), files: Iterable[NamedValue] = ()
    ) -> None:
        """Learn the secrets in an environment.

        These are the variables with a credential's name, and the credentials of any URL. The
        variables named in `also` and the `files` come from Secrets, so they count too, unless they
        are settings.
        """
        variables = [NamedValue(*entry) for entry in env.items()]
        named = set(also)
        given = [*files, *(v for v in variables if v.name in named or is_credential(v.name))]
        # A Secret's key may have any name, so a value is also plain if a setting repeats it.
        settings = {value.value for value in (*variables, *given) if is_plain(value)}
        secrets = {value for name, value in given if is_credential(name) or value not in settings}
        secrets.update(*(credentials_in(value) for _, value in (*variables, *given)))
        parts = (part for secret in secrets for part in parts_of(secret))
        self._environment = self._environment.plus(parts)

    def learn_config(self, values: Iterable[NamedValue]) -> None:
        """Learn secret configuration. A setting is masked in messages, but hides no output."""
        values = list(values)
        self._config = self._config.plus(
            Part(part.text, part.hides_outputs and not is_plain(named))
            for named in values
            for part in parts_of(named.value)
        )
        self._config_values |= {named.value for named in values}
        self.remember(named.value for named in values)

    def forget_config(self) -> None:
        """Stop hiding outputs for the configuration's secrets. Messages are still masked."""
        self._config = _Secrets()
        self._config_values = set()

    def learn_state(self, secrets: set[str]) -> None:
        """Mask all secrets of the present state in messages, however many they are."""
        gone = self._state_values - secrets
        if gone:  # Remember these first, so that they are masked at every moment.
            self.remember(gone)
        if secrets != self._state_values:
            self._state = _only_for_messages(secrets)
            self._state_values = secrets
            self._remainders = SecretIndex(self._partly_masked())

    def remember(self, secrets: Iterable[str]) -> None:
        """Mask these in messages from now on. They hide no output."""
        newest_first = [*sorted(set(secrets), key=len), *self._remembered_values]
        kept: dict[str, None] = {}
        room = REMEMBERED_CHARACTERS
        for secret in dict.fromkeys(newest_first):
            if (size := max(len(secret), _MIN_CHARACTERS_COUNTED)) <= room:
                kept[secret] = None
                room -= size
        if kept.keys() != self._remembered_values.keys():
            self._remembered = _only_for_messages(kept)
        self._remembered_values = kept
        self._remainders = SecretIndex(self._partly_masked())

    def _all_secrets(self) -> tuple[_Secrets, ...]:
        return self._environment, self._config, self._state, self._remembered

    def _partly_masked(self) -> Iterator[str]:
        """Yield what is left of each secret after Pulumi has masked a part of it.

        Pulumi masks secret configuration even inside another secret.
        """
        values = sorted(self._config_values, key=len, reverse=True)
        for part in (part for secrets in self._all_secrets() for part in secrets.parts):
            text = part.text
            for value in values:
                if len(value) >= _PULUMI_MIN_LENGTH:
                    text = text.replace(value, MASK)
            if text not in (part.text, MASK):
                yield text

    def text(self, text: str) -> str:
        """Mask the secrets in a message."""
        indexes = [self._remainders, *(secrets.in_messages for secrets in self._all_secrets())]
        return _replaced(text, [*credential_spans(text), *_spans(text, indexes, guessable=True)])

    def url(self, url: str) -> str:
        """Mask a backend's URL. The result does not depend on which runs came before."""
        url = _replaced(url, credential_spans(url, is_url=True))
        return _replaced(url, _spans(url, [self._environment.in_outputs], guessable=False))

    def name(self, name: str) -> str:
        """Mask an output's or a field's name. A short secret is left, as it may match by chance."""
        indexes = (self._environment.in_outputs, self._config.in_outputs)
        return _replaced(name, _spans(name, indexes, guessable=False))

    def json_value(self, value: Any, key: str = "") -> Any:
        """Return a copy of a JSON value, such as an event, with secrets masked in its strings."""
        if isinstance(value, dict):
            return {self._key(key): self.json_value(inner, key) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.json_value(inner) for inner in value]
        if not isinstance(value, str):
            return value
        if key in _STRUCTURAL_KEYS:
            return _replaced(value, self._environment.in_outputs.spans(value, guessable=False))
        return self.text(value)

    def _key(self, key: str) -> str:
        """Mask a key. A word may be the name of one of Pulumi's fields."""
        return self.name(key) if key.isalpha() else self.text(key)

    def holds_secret(self, name: str, value: Any) -> bool:
        """Return whether an output holds a secret, in a way that cannot be chance."""
        if isinstance(value, dict):
            pairs = value.items()
            return any(self.holds_secret("", k) or self.holds_secret(k, v) for k, v in pairs)
        if isinstance(value, list):
            return any(self.holds_secret(name, inner) for inner in value)
        text = str(value)
        indexes = (self._environment.in_outputs, self._config.in_outputs)
        suspects = credentials_in(text)
        if is_credential(name) or not is_ordinary(text):
            suspects.add(text)
        is_exactly_one = any(suspects & index.guessable for index in indexes)
        return is_exactly_one or any(_spans(text, indexes, guessable=False))


def without_password(url: str) -> str:
    return _replaced(url, credential_spans(url, is_url=True), "").replace(":@", "@")


def _spans(text: str, indexes: Iterable[SecretIndex], *, guessable: bool) -> Iterator[Span]:
    # Encoders differ in what they escape, so decode the text instead of encoding the secrets.
    decodings = [DecodedText(text), *url_decodings(text)]
    for index in indexes:
        for decoded in decodings:
            yield from map(decoded.original_span, index.spans(decoded.text, guessable=guessable))


def _replaced(text: str, spans: Iterable[Span], mask: str = MASK) -> str:
    """Put the mask in place of each span. Spans that overlap get one mask."""
    pieces = []
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], mask]
        done = max(done, end)
    return "".join([*pieces, text[done:]])
