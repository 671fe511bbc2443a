"""Who has made a request, such as an approval.

The name and a comment are part of the request's own annotation, so neither can outlast it:

    SUBJECT by NAME
    COMMENT

manifests/chart/templates/signatures.yaml reads the name in the same way, and refuses another's.
"""

import hashlib
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from kube.schema import Value, about

POLICY_NAME = "flumi-signatures"
MAX_COMMENT_LENGTH = 500
_MAX_PART_LENGTH = 400
_BY = " by "


@dataclass(frozen=True, slots=True, kw_only=True)
class Signature(Value):
    """The user who made the request."""

    name: Annotated[str, about("The user's name in Kubernetes.")]
    verified: Annotated[
        bool, about("True if an admission policy has made sure that the name is the caller's own.")
    ]
    comment: Annotated[str | None, about("What the user wrote about the request.")] = None

    def __str__(self) -> str:
        return self.name if self.verified else f"{self.name} (unverified)"


class SignedRequest(NamedTuple):
    """The value of an annotation that may name its user. An empty subject asks for nothing."""

    subject: str = ""
    name: str = ""
    comment: str = ""

    @classmethod
    def parse(cls, value: str) -> "SignedRequest":
        first_line, _, comment = value.partition("\n")
        subject, _, name = first_line.partition(_BY)
        return cls(
            subject=_as_line(subject[:_MAX_PART_LENGTH]),
            name=_as_line(name[:_MAX_PART_LENGTH]),
            comment=_as_line(comment[:MAX_COMMENT_LENGTH]),
        )

    @property
    def value(self) -> str:
        first_line = f"{self.subject}{_BY}{self.name}" if self.name else self.subject
        return f"{first_line}\n{self.comment}" if self.comment else first_line

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.value.encode()).hexdigest()[:32]


def parse_comment(text: str) -> str:
    """Return what a user has typed as one line. Raise ValueError if it is too long."""
    if len(text) > MAX_COMMENT_LENGTH:
        raise ValueError(f"it has more than {MAX_COMMENT_LENGTH} characters")
    return " ".join(text.split())


def by_whom(signature: Signature | None) -> str:
    """Return the words that follow a verb such as "approved". A request without a name has none."""
    if signature is None:
        return ""
    return f' by {signature}: "{signature.comment}"' if signature.comment else f" by {signature}"


def _as_line(text: str) -> str:
    """Replace each line break or control character, since the text goes into Events and logs."""
    return "".join(char if char.isprintable() else " " for char in text).strip()
