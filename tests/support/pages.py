"""Reads the Markdown pages, and follows a page's commands as its reader would."""

import os
import re
import textwrap
from typing import NamedTuple

from tests.support.commands import FLUMI, ROOT, run

PAGES = [ROOT / "README.md", *sorted([*ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.md")])]

FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
_ID = re.compile(r"\b[0-9a-f]{12,}\b")
_DURATION = re.compile(r"\b(\d+[hms])+\b")


class Block(NamedTuple):
    language: str
    text: str
    line: int
    prose_after: str


def blocks_of(page):
    fences = list(FENCE.finditer(page))
    ends = [*(fence.start() for fence in fences[1:]), len(page)]
    return [
        Block(
            language=fence[2],
            text=textwrap.dedent(fence[3]),
            line=page.count("\n", 0, fence.start()) + 1,
            prose_after=page[fence.end() : end].strip(),
        )
        for fence, end in zip(fences, ends, strict=False)
    ]


def follow(page, exports, cwd):
    """Run each `sh` block after the sandbox's `exports`.

    A block must print what the `text` block after it shows, apart from ids, durations and spacing.
    There, `...` stands for any text. A block must succeed, unless the prose after it names its exit
    status. Like a reader, this replaces an id in a command with the one printed in its place.
    """
    blocks, printed_ids = blocks_of(page), {}
    steps = [
        (block, blocks[i + 1 :][:1]) for i, block in enumerate(blocks) if block.language == "sh"
    ]
    assert steps
    for block, following in steps:
        output = next((each for each in following if each.language == "text"), None)
        shown, prose = (output.text, output.prose_after) if output else ("", block.prose_after)
        commands = _ID.sub(lambda found: printed_ids[found[0]], block.text)
        done = _run(exports + commands, cwd)
        status = re.search(r"exits with status (\d)", prose)
        context = f"line {block.line}:\n{commands}\nprinted:\n{done.stdout}\n{done.stderr}"
        assert done.returncode == (int(status[1]) if status else 0), context
        match = re.fullmatch(_pattern(shown), " ".join(done.stdout.split()))
        assert match, context
        printed_ids.update(zip(_ID.findall(shown), match.groups(), strict=True))


def _run(script, cwd):
    path = os.pathsep.join([os.path.dirname(FLUMI), os.environ["PATH"]])
    # `timeout` ends the whole process group, so a command that hangs does not outlive its shell.
    shell = ("timeout", "--signal=KILL", "320", "bash", "-ec", script)
    return run(*shell, cwd=cwd, env=os.environ | {"PATH": path}, check=False, timeout=None)


def _pattern(shown):
    """Return a regular expression for this output, with a group for each id."""
    pattern = re.escape(" ".join(shown.split())).replace(re.escape("..."), ".*")
    return _ID.sub(lambda _: f"({_ID.pattern})", _DURATION.sub(lambda _: r"\w+", pattern))
