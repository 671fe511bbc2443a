"""The YAML library that Pulumi reads projects with."""

import json
import random

from hypothesis import given, settings
from hypothesis import strategies as st

from fileserver.archive import first_file
from fileserver.render import render
from flumi.manifests.documents import read_documents
from flumi.manifests.scalars import PULUMI
from tests.conformance.go import each, go
from tests.support.yaml_traps import TRAPS, bare_words, texts, typed, values

named = st.dictionaries(texts, values, max_size=4)
resources = st.fixed_dictionaries({"type": texts.filter(bool), "properties": named})
programs = st.fixed_dictionaries(
    {"description": texts, "resources": st.dictionaries(texts, resources, max_size=3)},
    optional={"variables": named, "outputs": named},
)


def test_generated_programs_are_read_as_they_were_given():
    samples = [{"variables": {trap: [trap, {trap: trap}]}} for trap in TRAPS]

    @settings(max_examples=1500)
    @given(programs)
    def collect(program):
        samples.append(program)

    collect()
    assert len(samples) > 1500
    files = [first_file(render("a", {"program": program}).tarball).decode() for program in samples]
    for program, read in zip(samples, each("yaml", files), strict=True):
        assert typed(read) == typed({"name": "a", "runtime": "yaml"} | program), json.dumps(program)


def test_wrap_reads_bare_words_as_pulumi_does():
    words = bare_words(random.Random(2), 20_000)
    text = "".join(f"- {word}\n" for word in words)
    (ours,) = read_documents(text.encode(), PULUMI)
    assert typed(dict(zip(words, ours, strict=True))) == typed(
        dict(zip(words, go("yaml", text), strict=True))
    )
