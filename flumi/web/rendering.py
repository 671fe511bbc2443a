"""Renders the templates. Whatever they print is escaped, and shows its invisible characters."""

import html
import json
import re
from collections.abc import Iterator
from functools import partial
from posixpath import normpath
from urllib.parse import urlsplit

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from controllers.api.changes import DRIFT_WORDS, drift_summary_of, summary_of, type_and_name
from controllers.api.signatures import MAX_COMMENT_LENGTH
from controllers.api.stack import FAILED, SUCCEEDED
from controllers.api.stack_preview import PreviewState
from controllers.api.summary import DRIFTED, StackState
from flumi.cluster.source_readiness import Readiness
from flumi.text import literal, one_line
from flumi.views import changes
from flumi.views.markup import SIGNS, PlainText
from flumi.views.runs import cells_of_run
from flumi.views.tables import EMPTY, age_cell
from flumi.views.values import value_lines
from flumi.web.guard import FORM_TOKEN
from flumi.web.site import Unreadable

_TONES = {
    "good": (StackState.READY, SUCCEEDED, PreviewState.SUCCEEDED, PreviewState.MERGED),
    "bad": (StackState.STALLED, StackState.FAILED, FAILED, Readiness.NOT_READY, Readiness.MISSING),
    "attention": (StackState.AWAITING_APPROVAL, StackState.AWAITING_WINDOW, DRIFTED),
    "busy": (StackState.RUNNING, StackState.WAITING, StackState.PENDING, StackState.DELETING),
}
_TONE_OF_STATE = {state: tone for tone, states in _TONES.items() for state in states}
_LINES_IN_A_BLOCK = 200
_CODE = re.compile(r"`([^`]+)`")
_LINK = re.compile(r"\[([^]]+)\]\(([^)]+)\)")


def environment(**shared: object) -> Environment:
    """Return the templates. Each of them can use the `shared` values."""
    templates = Environment(
        loader=PackageLoader("flumi.web"),
        autoescape=True,
        auto_reload=False,
        finalize=_visible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= shared | {
        "DRIFT_WORDS": DRIFT_WORDS,
        "FORM_TOKEN": FORM_TOKEN,
        "MAX_COMMENT_LENGTH": MAX_COMMENT_LENGTH,
        "SIGNS": SIGNS,
    }
    templates.tests |= {"https": _is_https, "unreadable": lambda part: type(part) is Unreadable}
    templates.filters |= {
        "advice": _advice,
        "ago": _ago,
        "blocks": _blocks,
        "cells": cells_of_run,
        "differences": changes.differences_in,
        "drift_summary": drift_summary_of,
        "json": partial(json.dumps, ensure_ascii=False),
        "literal": literal,
        "notes": partial(changes.notes_on, markup=PlainText()),
        "one_line": one_line,
        "properties": partial(changes.properties_of, markup=PlainText()),
        "remarks": partial(changes.remarks_on, markup=PlainText()),
        "result": partial(changes.result_of, markup=PlainText()),
        "sentence": _sentence,
        "summary": summary_of,
        "tone": lambda state: _TONE_OF_STATE.get(state, "quiet"),
        "type_and_name": type_and_name,
        "value_lines": value_lines,
        "why_void": partial(changes.why_void, markup=PlainText()),
    }
    for name in templates.list_templates():
        templates.get_template(name)  # No page then has to wait while its template is compiled.
    return templates


def _visible(printed: object) -> object:
    """Spell out each character that could hide or reorder text. Line breaks and tabs stay."""
    if isinstance(printed, Markup):
        return printed
    text = str(printed)
    if text.isprintable():
        return text
    return "\n".join("\t".join(map(literal, line.split("\t"))) for line in text.split("\n"))


def _ago(moment: str | None) -> str:
    """Return words such as "5m ago". Seconds are left out, so that a page at rest stays still."""
    age = age_cell(moment)
    if age.endswith("s"):
        return "just now" if int(age.removesuffix("s")) < 60 else "1m ago"
    return age if age == EMPTY else f"{age} ago"


def _sentence(message: str) -> str:
    """Turn an error's message, which is written to follow "error:", into a sentence."""
    first_word, space, rest = message.partition(" ")
    start = first_word.capitalize() if first_word.isalpha() and first_word.islower() else first_word
    return f"{start}{space}{rest.removesuffix('.')}."


def _is_https(url: str | None) -> bool:
    try:
        return bool(url and url.startswith("https://") and urlsplit(url).hostname)
    except ValueError:
        return False


def _advice(markdown: str) -> Markup:
    """Show flumi's own advice. The manual is not served, so a link becomes its page's name."""

    def page_named(link: re.Match[str]) -> str:
        page = normpath(f"docs/stacks/{link[2].partition('#')[0]}")
        return f"{link[1]} (see `{page}`)"

    escaped = html.escape(_LINK.sub(page_named, markdown))
    return Markup(_CODE.sub(r"<code>\1</code>", escaped))


def _blocks(log: str) -> Iterator[str]:
    """Split a log, so that a new line changes only its last block, and a selection survives."""
    lines = log.removesuffix("\n").split("\n")
    for start in range(0, len(lines), _LINES_IN_A_BLOCK):
        yield "\n".join(lines[start : start + _LINES_IN_A_BLOCK])
