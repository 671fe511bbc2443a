"""Chooses how many objects to ask for in each page of a list.

The API server limits a page only by its number of objects, and one object may be a thousand times
as large as the next. So the sizes of the objects read so far give the size of the next page. The
client abandons a page that is still too large, and asks for fewer objects.
"""

MAX_PAGE_BYTES = 4 * 2**20

_FIRST_SIZE = 16
_LARGEST_SIZE = 250


class PageSizer:
    def __init__(self) -> None:
        self.size = _FIRST_SIZE
        self._objects_before_growing = 0

    def note_page(self, objects: int, length: int) -> None:
        """Choose the next page's size, after a page of that many objects and bytes.

        The aim is half of the limit, since the next objects may be larger.
        """
        if not objects:
            return
        self._objects_before_growing -= objects
        largest = self.size if self._objects_before_growing > 0 else _LARGEST_SIZE
        self.size = max(1, min(largest, objects * MAX_PAGE_BYTES // 2 // length))

    def note_abandoned_page(self) -> None:
        # The large objects may be anywhere in that page, so stay small until past its end.
        self._objects_before_growing = self.size
        self.size = max(1, self.size // 4)
