"""Lines up two lists, so that an added or removed entry does not show as a change to all others."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest

Pair = tuple[int | None, int | None]
"""An index into the old list and one into the new. None stands for no entry."""

_MAX_MATCHED_ENTRIES = 1000


def aligned(old: Sequence[str], new: Sequence[str]) -> Iterator[Pair]:
    """Yield every entry of both lists once, in order. A changed entry pairs with its successor."""
    if max(len(old), len(new)) > _MAX_MATCHED_ENTRIES:
        yield from _aligned_in_one_pass(old, new)
        return
    for _, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        yield from zip_longest(range(old_start, old_end), range(new_start, new_end))


def _aligned_in_one_pass(old: Sequence[str], new: Sequence[str]) -> Iterator[Pair]:
    """Line up long lists, for which difflib may take minutes. A moved entry shows as a change."""
    in_old = set(old)
    in_new = set(new)
    left = 0
    right = 0
    while left < len(old) and right < len(new):
        is_removed = old[left] not in in_new
        is_added = new[right] not in in_old
        yield (
            None if is_added and not is_removed else left,
            None if is_removed and not is_added else right,
        )
        left += is_removed or not is_added
        right += is_added or not is_removed
    yield from zip_longest(range(left, len(old)), range(right, len(new)))
