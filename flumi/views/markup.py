"""Writes the parts of a change list for a terminal or as Markdown. Users' text stays text."""

import re
from collections.abc import Sequence
from typing import Protocol

import click

from agent.diffs import ResourceChange
from flumi.text import literal
from flumi.views.values import ValueLine

SIGNS = {"create": "+", "import": "=", "update": "~", "replace": "+-", "delete": "-"}
SIGNS |= {"amend": "*", "refresh": "<"}
_UNFOLDED_STEPS = 10
_UNFOLDED_ROWS = 14
_COLOURS = {"+": "green", "-": "red", "~": "yellow", "+-": "magenta", "=": "green"}


class Markup(Protocol):
    def quote(self, text: str) -> str:
        """Make a user's text safe to show."""

    def item(self, text: str) -> str: ...

    def step(self, step: ResourceChange, word: str, description: str) -> str: ...

    def values(self, lines: Sequence[ValueLine]) -> list[str]: ...

    def steps(self, entries: Sequence[str]) -> str:
        """Join the steps, each of which has its values already."""
        return "\n".join(entries)


class Terminal(Markup):
    """click removes the colours where they are unwanted. The signs say the same without them."""

    def quote(self, text: str) -> str:
        return literal(text)

    def item(self, text: str) -> str:
        return f"  {text}"

    def step(self, step: ResourceChange, word: str, description: str) -> str:
        sign = SIGNS.get(step.op, "?")
        colour = _COLOURS.get(sign, "red" if step.is_destructive else "cyan")
        start = click.style(f"{sign:>2} {literal(word):<7}", fg=colour, bold=step.is_destructive)
        return f"{start} {description}"

    def values(self, lines: Sequence[ValueLine]) -> list[str]:
        return [" " * (5 + line.indent) + self._coloured(line) for line in lines]

    def _coloured(self, line: ValueLine) -> str:
        change = "" if line.old is None else f"{line.old} => "
        text = literal(f"{line.sign} {line.label}{change}{line.text}").rstrip()
        return click.style(text, fg=_COLOURS[line.sign]) if line.sign in _COLOURS else text


class PlainText(Terminal):
    """For a page, which lays out the steps itself and escapes all text."""

    def item(self, text: str) -> str:
        return f"  • {text}"


class Markdown(Markup):
    def quote(self, text: str) -> str:
        """Return the text as a code span, in which Markdown has no links, mentions or HTML."""
        text = literal(text)
        fence = _fence_for(text, shortest=1)
        padding = " " if "`" in text or not text else ""
        return f"{fence}{padding}{text}{padding}{fence}"

    def item(self, text: str) -> str:
        return f"- {text}"

    def step(self, step: ResourceChange, word: str, description: str) -> str:
        return f"- **{word if word.isalpha() else self.quote(word)}** {description}"

    def values(self, lines: Sequence[ValueLine]) -> list[str]:
        """Return a diff block within the step's list item. A forge colours its - and + lines."""
        rows = []
        for line in lines:
            if line.old is not None:
                rows += [f"- {line.label}{line.old}", f"+ {line.label}{line.text}"]
            else:
                rows.append(f"{line.sign}{' ' * (1 + line.indent)}{line.label}{line.text}")
        rows = [literal(row).rstrip() for row in rows]
        fence = _fence_for("\n".join(rows), shortest=3)
        return [f"  {row}" for row in (f"{fence}diff", *rows, fence)] if rows else []


class FoldingMarkdown(Markdown):
    """Folds the end of a long list of steps, and the long values of a step."""

    def values(self, lines: Sequence[ValueLine]) -> list[str]:
        rows = super().values(lines)
        if len(rows) <= _UNFOLDED_ROWS:
            return rows
        return ["  <details><summary>Values</summary>", "", *rows, "", "  </details>", ""]

    def steps(self, entries: Sequence[str]) -> str:
        shown = super().steps(entries[:_UNFOLDED_STEPS])
        folded = entries[_UNFOLDED_STEPS:]
        if not folded:
            return shown
        summary = f"<details><summary>More steps ({len(folded)})</summary>"
        return "\n\n".join([shown, summary, super().steps(folded), "</details>"])


def _fence_for(text: str, shortest: int) -> str:
    """Return a fence that the text cannot close, as it is longer than any of its own."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(shortest, longest_run + 1)
