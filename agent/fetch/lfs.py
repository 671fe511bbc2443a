"""Recognises the short text that Git LFS commits in the place of a file."""

import re

LFS_CAUSE = "is a Git LFS pointer"

_MAX_POINTER_BYTES = 1024
_POINTER = re.compile(
    rb"version https?://(?:git-lfs\.github\.com|hawser\.github\.com|git-media\.io)/\S+\r?\n"
    rb"(?:ext-.*\n)*oid sha256:[0-9a-f]{64}\r?\nsize \d+\s*"
)


def is_lfs_pointer(content: bytes) -> bool:
    return len(content) <= _MAX_POINTER_BYTES and bool(_POINTER.fullmatch(content))
