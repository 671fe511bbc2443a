"""YAML and JSON files are read as kubectl reads them."""

import json
import random

import pytest

from flumi.manifests.documents import UnreadableFile, read_documents
from flumi.manifests.scalars import KUBECTL
from tests.support.commands import run
from tests.support.yaml_traps import bare_words

HEAD = "apiVersion: pulumi.com/v1\nkind: Program\nmetadata:\n  name: a\n"


def test_bare_words_and_keys_mean_what_they_mean_to_kubectl():
    words = [*bare_words(random.Random(1), 3000), "2001-12-14"]
    text = HEAD + "values:\n" + "".join(f"  - {word}\n" for word in words)
    text += "keys: {y: a, off: b, 0x10: c, 1.5: d, '1': e}\n"
    text += "tags: [!!str 1, !!float 1, !!binary aGk=, !x y]\n"
    text += "one: &a {p: 1, q: 1}\ntwo: {p: 2, <<: [{q: 3}, *a], r: *a, '<<': 4}\n"
    command = ("kubectl", "label", "--local", "-f", "-", "a-", "-o=json")
    theirs = json.loads(run(*command, input=text).stdout.rpartition("}")[0] + "}")
    (ours,) = read_documents(text.encode(), KUBECTL)
    assert dict(zip(words, ours.pop("values"), strict=True)) == dict(
        zip(words, theirs.pop("values"), strict=True)
    )
    assert ours | {"metadata": None} == theirs | {"metadata": None}


def test_a_syntax_error_does_not_quote_the_line():
    with pytest.raises(UnreadableFile) as caught:
        list(read_documents(b"password: hunter2: x", KUBECTL))
    assert "hunter2" not in str(caught.value)
