import pytest

from fileserver.project_text import ProjectText
from fileserver.render import render
from tests.support.tarballs import files_in

BODY = {"program": {"variables": {"a": list(range(30_000))}}, "files": {"other": "text"}}


@pytest.mark.parametrize("part", [slice(None), slice(1), slice(65_536, 140_000), slice(-5, None)])
async def test_any_part_of_a_long_text_comes_in_small_chunks(part):
    tarball = render("a", BODY).tarball
    text, whole = ProjectText(tarball), files_in(tarball)["Pulumi.yaml"]
    chunks = [chunk async for chunk in text.chunks(range(len(text))[part])]
    assert (len(text), b"".join(chunks)) == (len(whole), whole[part])
    assert max(map(len, chunks)) <= 65_536 < len(whole)
