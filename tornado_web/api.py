"""The JSON routes."""

from urllib.parse import urlsplit

from rmi.errors import BarrelsUnavailable
from tornado_web.crawl_request import read_crawl_request
from tornado_web.handler import Handler


class Health(Handler):
    open_to_all = True

    async def get(self) -> None:
        if not (await self.call(self.gateway.status)).healthy:
            raise BarrelsUnavailable("Part of the index has no barrel that is ready. 'googol status' shows which.")
        self.reply({"status": "healthy"})


class Search(Handler):
    open_to_all = True

    async def get(self) -> None:
        self.reply(await self.call(self.gateway.search, self.search_request()))


class Suggest(Handler):
    """Answers in the OpenSearch suggestions format, which browsers' search bars read."""

    open_to_all = True

    async def get(self) -> None:
        words = self.get_argument("words", "", strip=False)
        self.reply([words, await self.call(self.gateway.suggest, words) if words.strip() else []])


class Links(Handler):
    open_to_all = True

    async def get(self, direction: str) -> None:
        read = self.gateway.backlinks if direction == "backlinks" else self.gateway.outlinks
        self.reply(await self.call(read, self.url_argument(), self.number("page", 1)))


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
    async def post(self, crawl: str, action: str) -> None:
        self.reply(await self.call(getattr(self.gateway, action), crawl))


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
