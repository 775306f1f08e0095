"""The handlers of the JSON routes, in the web server. `routes.py` gives their paths and who may call them."""

import asyncio
from typing import Literal, TypedDict
from urllib.parse import urlsplit

from rmi.crawl_settings import CrawlSettings
from rmi.errors import BarrelsUnavailable
from rmi.limits.web import PAGE_CONVERSIONS
from rmi.markdown import PageText
from tornado_web.crawl_request import read_crawl_request
from tornado_web.handler import Handler


class Healthy(TypedDict):
    status: Literal["healthy"]


class EnqueueRequest(CrawlSettings, frozen=True, kw_only=True):
    """`every` may also be text such as `12h`, and each list may be one string."""

    url: str
    reset: bool = False
    unset: tuple[str, ...] = ()


class Health(Handler):
    async def get(self) -> None:
        if not (await self.index_summary()).healthy:
            raise BarrelsUnavailable("Part of the index has no barrel that is ready. 'googol status' shows which.")
        self.reply(Healthy(status="healthy"))


class Links(Handler):
    async def get(self) -> None:
        read = self.gateway.backlinks if self.route_name == "backlinks" else self.gateway.outlinks
        self.reply(await self.call(read, self.url_argument(), self.number("page", 1)))


class Page(Handler):
    _slots = asyncio.Semaphore(PAGE_CONVERSIONS)

    async def get(self) -> None:
        url = self.url_argument()
        async with self._slots:
            page = await asyncio.to_thread(PageText.of, await self.call(self.gateway.page, url))
        self.reply(page)


class Status(Handler):
    async def get(self) -> None:
        self.reply(await self.call(self.gateway.status))


class Enqueue(Handler):
    async def post(self) -> None:
        self.reply(await self.call(self.gateway.enqueue, *read_crawl_request(self.fields())))


class Crawl(Handler):
    async def get(self, crawl: str) -> None:
        self.reply(await self.call(self.gateway.crawl, crawl))


class CrawlAction(Handler):
    async def post(self, crawl: str) -> None:
        self.reply(await self.act_on_crawl(crawl))


class Why(Handler):
    async def get(self) -> None:
        self.reply(await self.call(self.gateway.why, self.url_argument()))


class Domains(Handler):
    async def get(self) -> None:
        status = await self.call(self.gateway.status)
        self.reply({str(crawl.id): urlsplit(crawl.url).netloc for crawl in status.crawls})


class CrawlUrls(Handler):
    async def get(self, crawl: str) -> None:
        self.reply(await self.call(self.gateway.crawl_urls, crawl))


class Visited(Handler):
    async def get(self, crawl: str) -> None:
        self.reply((await self.call(self.gateway.crawl, crawl)).visited)
