"""A crawl's pages for any number of sockets. Each reads at its own pace, and those that are level share their calls."""

import asyncio
import zlib
from collections.abc import Awaitable, Callable
from typing import NamedTuple, TypeVar
from weakref import WeakValueDictionary

from rmi.backoff import Backoff
from rmi.contracts import Gateway
from rmi.crawls import SiteMap
from rmi.errors import Unavailable
from tornado_web.messages import message
from tornado_web.outbox import Outbox
from tornado_web.site_map import done_pieces, read_site_map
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
        self._maps: WeakValueDictionary[tuple[str, int, bool], asyncio.Future[SiteMap]] = WeakValueDictionary()

    async def relay(self, crawl: str, links: bool, outbox: Outbox) -> None:
        """Sends each page and then the site map. It waits out a gateway that restarts."""
        cursor, checksum, done = 0, 0, False

        async def send_pages() -> None:
            nonlocal cursor, checksum, done
            messages, cursor, done = await asyncio.shield(self._poll(crawl, cursor, links))
            for page in messages:
                checksum = zlib.crc32(page, checksum)
                await outbox.send(page)

        async def send_map() -> None:
            # Sockets that were sent the same pages share one map, for as long as any of them holds this future.
            key = crawl, checksum, links
            site_map = self._maps.get(key)
            if site_map is None or (site_map.done() and site_map.exception()):
                site_map = self._maps[key] = self._watch(read_site_map, self._gateway, crawl, cursor, links)
            info = await self._watch(self._gateway.crawl, crawl)
            await outbox.send_pieces(done_pieces(await asyncio.shield(site_map), info))

        while not done:
            await _patiently(send_pages)
        await _patiently(send_map)

    def _poll(self, crawl: str, cursor: int, links: bool) -> asyncio.Future[_Batch]:
        key = crawl, cursor, links
        if key not in self._polls:
            self._polls[key] = self._watch(self._read, *key)
            # Reading the exception keeps asyncio from logging it when every socket has left meanwhile.
            self._polls[key].add_done_callback(lambda _: self._polls.pop(key).exception())
        return self._polls[key]

    def _read(self, crawl: str, cursor: int, links: bool) -> _Batch:
        feed = self._gateway.pages(crawl, cursor, links)
        return _Batch([message("page", page) for page in feed.pages], feed.cursor, feed.done)


async def _patiently(attempt: Callable[[], Awaitable[T]]) -> T:
    backoff = Backoff()
    while True:
        try:
            return await attempt()
        except Unavailable:
            await asyncio.sleep(backoff.next())
