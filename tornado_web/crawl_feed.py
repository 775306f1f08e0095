"""Streams a crawl's pages to WebSockets, in the web server.

Each socket reads at its own pace, and those at the same cursor share their calls to the gateway.
"""

import asyncio
import zlib
from collections.abc import Awaitable, Callable
from typing import NamedTuple, TypeVar
from weakref import WeakValueDictionary

from msgspec import json

from rmi.backoff import Backoff
from rmi.contracts import Gateway
from rmi.crawls import CrawlInfo, PageFeed
from rmi.errors import Unavailable
from tornado_web.messages import Send, message
from tornado_web.site_map import DoneMessage, StoredPages, without_links
from tornado_web.threads import Threads

T = TypeVar("T")


class _Batch(NamedTuple):
    messages: list[bytes]
    cursor: int
    done: bool


class CrawlFeeds:
    def __init__(self, gateway: Gateway, watch: Threads) -> None:
        self._gateway = gateway
        self._watch = watch
        self._polls: dict[tuple[str, int, bool], asyncio.Future[_Batch]] = {}
        self._maps: WeakValueDictionary[tuple[bytes, int, bool], asyncio.Future[DoneMessage]] = WeakValueDictionary()
        self._replays: WeakValueDictionary[str, StoredPages] = WeakValueDictionary()

    async def relay(self, crawl: CrawlInfo, links: bool, send: Send) -> None:
        """Sends each page and then the site map. It waits out a gateway that restarts."""
        name = str(crawl.id)
        stored = StoredPages(self._gateway, name)
        # A finished crawl is read once for both pages and map, by one socket at a time, as that takes much memory.
        replay = crawl.state == "done" and self._replays.setdefault(name, stored) is stored
        cursor, checksum, done = 0, 0, False

        async def send_pages() -> None:
            nonlocal cursor, checksum, done
            messages, cursor, done = await (
                self._watch(lambda: _batch(stored.read_next(), links))
                if replay
                else asyncio.shield(self._poll(name, cursor, links))
            )
            for page in messages:
                checksum = zlib.crc32(page, checksum)
                await send(page)

        async def send_map() -> None:
            info = await self._watch(self._gateway.crawl, name)
            # Sockets that were sent the same pages share one map, for as long as any of them refers to this future.
            key = json.encode(info), checksum, links
            shared = self._maps.get(key)
            if shared is None or (shared.done() and shared.exception()):
                shared = self._maps[key] = self._watch(lambda: DoneMessage(stored.up_to(cursor), links, info))
            await send(await asyncio.shield(shared))

        while not done:
            await _with_retries(send_pages)
        await _with_retries(send_map)

    def _poll(self, crawl: str, cursor: int, links: bool) -> asyncio.Future[_Batch]:
        key = crawl, cursor, links
        if key not in self._polls:
            self._polls[key] = self._watch(lambda: _batch(self._gateway.pages(*key), links))
            # Reading the exception keeps asyncio from logging it when every socket has left meanwhile.
            self._polls[key].add_done_callback(lambda _: self._polls.pop(key).exception())
        return self._polls[key]


def _batch(feed: PageFeed, links: bool) -> _Batch:
    pages = feed.pages if links else map(without_links, feed.pages)
    return _Batch([message("page", page) for page in pages], feed.cursor, feed.done)


async def _with_retries(attempt: Callable[[], Awaitable[T]]) -> T:
    backoff = Backoff()
    while True:
        try:
            return await attempt()
        except Unavailable:
            await asyncio.sleep(backoff.next())
