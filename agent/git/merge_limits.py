"""How a merge gives up: when it is in doubt, or has taken too much work."""

from collections.abc import Callable

_MAX_STEPS = 50_000_000
_MAX_PATH_CHARACTERS = 150


class Unmergeable(Exception):
    """No merge can be had. The message has words that follow "because"."""


class Budget:
    """Counts the work of one merge. A step is about one comparison of two lines.

    It counts steps and not seconds, so that a slow machine checks out the same files as a fast one.
    """

    def __init__(self, pause: Callable[[float], None]) -> None:
        self._pause = pause
        self._steps_left = _MAX_STEPS

    def spend(self, steps: int) -> None:
        """Raise an exception if the merge is cancelled, or may not take that many more steps."""
        self._pause(0)
        self._steps_left -= steps
        if self._steps_left < 0:
            raise Unmergeable("its history or its changes are too large for flumi to merge")


def conflict_in(path: bytes) -> Unmergeable:
    return Unmergeable(f"it conflicts with its base in {_quoted(path)}")


def doubt_about(path: bytes) -> Unmergeable:
    """Return the error for a path that git may be able to merge."""
    return Unmergeable(f"it may conflict with its base in {_quoted(path)}")


def _quoted(path: bytes) -> str:
    text = repr(path.decode(errors="replace"))
    if len(text) > _MAX_PATH_CHARACTERS:
        return f"{text[0]}...{text[-_MAX_PATH_CHARACTERS:]}"
    return text
