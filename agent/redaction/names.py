"""Tells from the name of a variable, key or field whether it holds a credential or a setting."""

import re

_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[\W_]+")
_CREDENTIAL = re.compile(
    r"TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|CONNECTION_?STRING|WEBHOOK"
    r"|(?:_|API)KEY(?:_DATA)?$|(?:^|_)(?:PASS|AUTH)$|_PWD$"
)
_LOCATION = re.compile(r"_(?:FILE|PATH|DIR|URL|URI|PROVIDER|NAME|ARN)$")
_PLACE = re.compile(r"_(?:REGION|ZONE|HOST|PORT)$")
_SETTING = re.compile(
    r"(?:^|_)(?:REGION|ZONE|LOCATION|ACCOUNT|PROJECT|SUBSCRIPTION|TENANT|ORG|ORGANIZATION|PROFILE"
    r"|ENVIRONMENT|STAGE|CLUSTER|NAMESPACE|BUCKET|BACKEND|ENDPOINT|HOST|PORT|DOMAIN|ARN|TYPE"
    r"|VERSION)(?:_ID|_NAME|_URL)?$"
)
_CREDENTIAL_PROPERTY = re.compile(
    r"(?:password|passphrase|token|secret|credentials|(?:api|access|private|secret)_?key)$", re.I
)


def is_credential(name: str) -> bool:
    words = _in_capitals(name)
    return _has_credential_word(words) and not _LOCATION.search(words)


def is_credential_property(name: str) -> bool:
    """This is narrower than the rule for variables, since a property such as secretId is plain."""
    return bool(_CREDENTIAL_PROPERTY.search(name))


def is_setting(name: str) -> bool:
    """Return whether the name is one of those whose values make up ARNs, ids and addresses."""
    words = _in_capitals(name)
    return bool(_SETTING.search(words)) and not _has_credential_word(words)


def _has_credential_word(words: str) -> bool:
    """Tell whether the name has a word such as TOKEN or SECRET.

    The word does not count in the name of a place, such as SECRETS_MANAGER_REGION.
    """
    return bool(_CREDENTIAL.search(words)) and not _PLACE.search(words)


def _in_capitals(name: str) -> str:
    """Write a name such as aws:accountId as AWS_ACCOUNT_ID."""
    return _WORD_START.sub("_", name).upper()
