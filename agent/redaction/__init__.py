"""Hides secrets in text. docs/operating/security.md states the rule.

Pulumi masks only the secret configuration of the current run. It does not mask values from the
environment, the secrets in a stack's state, or a secret that has been encoded.
"""

from agent.redaction.parts import NamedValue
from agent.redaction.redactor import MASK, Redactor, without_password

__all__ = ["MASK", "NamedValue", "Redactor", "without_password"]
