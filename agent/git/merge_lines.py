"""Merges two sets of changes to a text, if the result is sure to be git's.

difflib and git may align repeated lines in different ways, and then a merge could differ. So this
trusts only an *anchor*: a run of unchanged lines that starts and ends with a unique line, and that
is longer than any run which could be matched instead. git's histogram diff matches such a run too.
Between two anchors, only one side may have changes.
"""

import io
from collections import defaultdict
from collections.abc import Iterator
from difflib import Match, SequenceMatcher

from agent.git.merge_limits import Budget, conflict_in, doubt_about

MAX_BYTES = 2**20

_MAX_LINES = 50_000
# This limits one search of difflib's, which cannot be cancelled.
_MAX_EQUAL_PAIRS = 5_000_000
_STEPS_PER_LINE = 5


def merge_text(path: bytes, old: bytes, ours: bytes, theirs: bytes, budget: Budget) -> bytes:
    """Return `old` with the changes of both sides, or raise `Unmergeable`."""
    old_lines = _lines_of(path, old)
    our_lines = _lines_of(path, ours)
    their_lines = _lines_of(path, theirs)
    in_ours = _Alignment(old_lines, our_lines, budget).anchored_lines()
    in_theirs = _Alignment(old_lines, their_lines, budget).anchored_lines()
    stops = [(n, in_ours[n], in_theirs[n]) for n in sorted(in_ours.keys() & in_theirs.keys())]
    stops.append((len(old_lines), len(our_lines), len(their_lines)))
    merged: list[bytes] = []
    old_start = our_start = their_start = 0
    for old_stop, our_stop, their_stop in stops:
        merged += _changed_side(
            path,
            old_lines[old_start:old_stop],
            our_lines[our_start:our_stop],
            their_lines[their_start:their_stop],
        )
        merged += old_lines[old_stop : old_stop + 1]
        old_start = old_stop + 1
        our_start = our_stop + 1
        their_start = their_stop + 1
    return b"".join(merged)


def _lines_of(path: bytes, text: bytes) -> list[bytes]:
    if b"\0" in text or text.count(b"\n") > _MAX_LINES:
        raise doubt_about(path)
    return io.BytesIO(text).readlines()  # As in git, a lone carriage return does not end a line.


def _changed_side(
    path: bytes, old: list[bytes], ours: list[bytes], theirs: list[bytes]
) -> list[bytes]:
    if ours == old:
        return theirs
    if theirs == old:
        return ours
    both_change_one_place = not old or set(old).difference(ours, theirs)
    if both_change_one_place and ours != theirs:
        raise conflict_in(path)
    raise doubt_about(path)


class _Alignment:
    """Finds the anchors between an old text and a new one."""

    def __init__(self, old: list[bytes], new: list[bytes], budget: Budget) -> None:
        budget.spend(_STEPS_PER_LINE * (len(old) + len(new)))
        self._old = old
        self._new = new
        self._budget = budget
        self._in_old = _numbers_by_line(old)
        self._in_new = _numbers_by_line(new)
        self._matcher = SequenceMatcher(None, old, new, autojunk=False)

    def anchored_lines(self) -> dict[int, int]:
        """Return the new number of each old line that is in an anchor."""
        numbers: dict[int, int] = {}
        regions = [(range(len(self._old)), range(len(self._new)))]
        while regions:
            old, new = regions.pop()
            if anchor := self._anchor_in(old, new):
                a, b, size = anchor
                numbers.update((a + offset, b + offset) for offset in range(size))
                regions.append((range(old.start, a), range(new.start, b)))
                regions.append((range(a + size, old.stop), range(b + size, new.stop)))
        return numbers

    def _anchor_in(self, old: range, new: range) -> Match | None:
        pairs = sum(len(self._in_new[self._old[number]]) for number in old)
        self._budget.spend(_STEPS_PER_LINE * len(old))
        if pairs > _MAX_EQUAL_PAIRS:
            return None
        self._budget.spend(2 * pairs)
        a, b, size = self._matcher.find_longest_match(old.start, old.stop, new.start, new.stop)
        unique = [offset for offset in range(size) if self._is_unique(self._old[a + offset])]
        if not unique:
            return None
        anchor = Match(a + unique[0], b + unique[0], unique[-1] - unique[0] + 1)
        runs = self._equal_runs(old, new, anchor.size)
        return None if any(_excludes(run, anchor) for run in runs) else anchor

    def _is_unique(self, line: bytes) -> bool:
        return len(self._in_old[line]) == len(self._in_new[line]) == 1

    def _equal_runs(self, old: range, new: range, size: int) -> Iterator[Match]:
        """Yield every run of that many lines that both regions have."""
        lengths: dict[int, int] = {}
        for a in old:
            equal = (b for b in self._in_new[self._old[a]] if b in new)
            lengths = {b: lengths.get(b - 1, 0) + 1 for b in equal}
            for b, length in lengths.items():
                if length >= size:
                    yield Match(a - size + 1, b - size + 1, size)


def _excludes(run: Match, anchor: Match) -> bool:
    """Return whether no alignment can have both."""
    is_in_line = run.a - run.b == anchor.a - anchor.b
    is_before = run.a + run.size <= anchor.a and run.b + run.size <= anchor.b
    is_after = run.a >= anchor.a + anchor.size and run.b >= anchor.b + anchor.size
    return not (is_in_line or is_before or is_after)


def _numbers_by_line(lines: list[bytes]) -> defaultdict[bytes, list[int]]:
    numbers = defaultdict(list)
    for number, line in enumerate(lines):
        numbers[line].append(number)
    return numbers
