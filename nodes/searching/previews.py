"""Reads the previews of results, and caches the recent ones. Runs in barrels.

Reading and decoding them is a fifth of a search, and each keystroke of a query shows much the same pages as the last.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable, Collection, Sequence

from nodes.searching.engines.base import StoredText
from nodes.searching.stored.blocks import Preview
from nodes.searching.stored.format import decode_if_short, decode_preview
from rmi.limits import searching as limits

_Entry = Preview | bytes
"""A long page stays encoded, since each query reads other blocks of it."""
_ENTRY_BYTES, _SECTION_BYTES = 600, 40
"""Roughly what an entry, and each of its sections, take beside their text."""


class Previews:
    """Valid until the next commit. Any number of threads may call it."""

    def __init__(self, read: Callable[[Sequence[int]], list[StoredText]]) -> None:
        self._read = read
        self._entries: OrderedDict[int, _Entry] = OrderedDict()
        """The least recently used first."""
        self._bytes = 0
        self._lock = threading.Lock()

    def get(
        self, ids: Sequence[int], words: Sequence[Collection[bytes]], whole: Collection[int] = ()
    ) -> dict[int, Preview]:
        """Those of the pages that are stored. Of a long one that is not in `whole`, only the blocks with `words`."""
        with self._lock:
            found = {page: self._entries[page] for page in ids if page in self._entries}
            for page in found:
                self._entries.move_to_end(page)
        for text in self._read([page for page in ids if page not in found]):
            found[text.id] = entry = decode_if_short(text.blob) or text.blob
            self._add(text.id, entry)
        return {
            page: decode_preview(entry, () if page in whole else words) if isinstance(entry, bytes) else entry
            for page, entry in found.items()
        }

    def _add(self, page: int, entry: _Entry) -> None:
        with self._lock:
            if page not in self._entries:
                self._entries[page] = entry
                self._bytes += _size(entry)
            while self._bytes > limits.CACHED_PREVIEW_BYTES:
                self._bytes -= _size(self._entries.popitem(last=False)[1])


def _size(entry: _Entry) -> int:
    if isinstance(entry, bytes):
        return _ENTRY_BYTES + len(entry)
    sections = len(entry.fragments) + len(entry.headings) + _SECTION_BYTES * len(entry.section_starts)
    return _ENTRY_BYTES + len(entry.text) + sections
