"""Keeps the files that a site's pages share, so that each is fetched once. It runs in downloaders and site tools."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Hashable
from typing import NamedTuple
from weakref import WeakValueDictionary

from nodes.crawling.fetch.fetcher import FetchResult
from nodes.crawling.fetch.response import Response
from rmi.limits import rendering as limits
from rmi.visits import Failed

_ENTRY_BYTES = 4096
"""Counted for the key and the record, so that empty files are bounded too."""


class _Entry(NamedTuple):
    result: FetchResult
    size: int
    expires: float


class ScriptCache:
    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()
        """The least recently used first."""
        self._size = 0
        self._locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    def get(self, key: Hashable) -> FetchResult | None:
        entry = self._entries.get(key)
        if entry is None or entry.expires < time.monotonic():
            return None
        self._entries.move_to_end(key)
        return entry.result

    def put(self, key: Hashable, result: FetchResult) -> None:
        size, passes = _ENTRY_BYTES, isinstance(result, Failed) and result.transient
        if isinstance(result, Response):
            # Setting its cookies again later would bring back an old session.
            result = result.without_headers("set-cookie")
            size += len(result.body or b"") + sum(len(name) + len(value) for name, value in result.headers.raw)
        self._size += size - (old.size if (old := self._entries.pop(key, None)) else 0)
        seconds = limits.SCRIPT_FAILURE_SECONDS if passes else limits.SCRIPT_CACHE_SECONDS
        self._entries[key] = _Entry(result, size, time.monotonic() + seconds)
        while self._size > limits.SCRIPT_CACHE_BYTES:
            self._size -= self._entries.popitem(last=False)[1].size

    def lock(self, key: Hashable) -> asyncio.Lock:
        """Held while the file is fetched, so that other pages wait for it."""
        return self._locks.setdefault(key, asyncio.Lock())
