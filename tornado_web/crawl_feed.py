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
from rmi.limits import web as limits
from tornado_web.messages import Send, message
from tornado_web.site_map import StoredPages, done_message, without_links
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
        self._maps: WeakValueDictionary[tuple[bytes, int, bool], asyncio.Future[bytes]] = WeakValueDictionary()
        self._replays: WeakValueDictionary[str, StoredPages] = WeakValueDictionary()
        self._unsent_maps: dict[asyncio.Future[None], int] = {}
        """The size of each site map that is in a socket's write buffer."""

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
            # Sockets that were sent the same pages share one message, for as long as any of them refers to this future.
            key = json.encode(info), checksum, links
            encoded = self._maps.get(key)
            if encoded is None or (encoded.done() and encoded.exception()):
                encoded = self._maps[key] = self._watch(
                    lambda: done_message(stored.site_map(cursor, links, info.url), info)
                )
            await self._send_map(await asyncio.shield(encoded), send)

        while not done:
            await _with_retries(send_pages)
        await _with_retries(send_map)

    async def _send_map(self, text: bytes, send: Send) -> None:
        """Tornado copies a message for each socket, so large ones wait until the others have been read."""
        while len(text) + sum(self._unsent_maps.values()) > limits.SITE_MAP_BYTES:
            await asyncio.wait(self._unsent_maps, return_when=asyncio.FIRST_COMPLETED)
        sent = send(text)
        self._unsent_maps[sent] = len(text)
        sent.add_done_callback(self._unsent_maps.pop)
        await asyncio.shield(sent)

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
