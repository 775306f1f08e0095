"""Tuned Scrapy spiders: compiled XPath, their own seen-set, no delay, and no middleware that the job can do without.

Usage: python -m benchmarks.peers.spider links URL | grep PATTERN LIST | opensearch|meilisearch FEED_URL URL...
"""

import hashlib
import re
import sys
from collections.abc import AsyncIterator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import urljoin
from urllib.request import Request as Post
from urllib.request import urlopen

import msgspec
from lxml import etree
from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import HtmlResponse, Response, TextResponse

_SETTINGS: dict[Any, Any] = {
    "CONCURRENT_REQUESTS": 32,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 32,
    "DOWNLOAD_DELAY": 0,
    "LOG_LEVEL": "ERROR",
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",
    # Among the extensions are the telnet console and the remote control, which would each open a port.
    "EXTENSIONS_BASE": {},
    "DOWNLOADER_MIDDLEWARES_BASE": {},
    "SPIDER_MIDDLEWARES_BASE": {},
}
_BATCH_PAGES = 200
_BINARY = re.compile(r"\.(?:png|jpe?g|gif|svg|ico|zip|gz|bz2|xz|epub|pdf)$", re.IGNORECASE)

_HREFS = etree.XPath("//a[not(@rel) or not(contains(@rel, 'nofollow'))]/@href", smart_strings=False)
_NOFOLLOW = etree.XPath("//a/@rel[contains(., 'nofollow')]/../@href", smart_strings=False)
_TITLE = etree.XPath("string(/html/head/title)", smart_strings=False)
_HEADINGS = etree.XPath("//h1 | //h2 | //h3")


class SiteSpider(Spider):
    """Visits what is under the start URLs' folders, and never anything else. Prints each URL as it is found."""

    name = "links"

    async def start(self) -> AsyncIterator[Request]:
        self._scope = tuple(urljoin(url, ".") for url in self.start_urls)
        self._seen: set[str] = set()
        for request in self._follow(self.start_urls):
            yield request

    def parse(self, response: Response, **_: Any) -> Iterator[Request]:
        hrefs = set()
        if location := response.headers.get("Location"):
            hrefs = {location.decode()}
        elif response.status == 200 and isinstance(response, TextResponse) and _is_page(response):
            if isinstance(response, HtmlResponse):
                hrefs = {href.partition("#")[0] for href in _HREFS(response.selector.root)}
            self.read(response)
        return self._follow([urljoin(response.url, href) for href in hrefs])

    def found(self, url: str) -> None:
        print(url)

    def read(self, response: TextResponse) -> None:
        """Called with each page. `googol links` lists the links marked nofollow too, so this does."""
        if isinstance(response, HtmlResponse) and b"nofollow" in response.body:
            for href in _NOFOLLOW(response.selector.root):
                if (url := urljoin(response.url, href.partition("#")[0])).startswith(self._scope):
                    self.found(url)

    def _follow(self, urls: Iterable[str]) -> Iterator[Request]:
        for url in urls:
            if url not in self._seen and url.startswith(self._scope):
                self._seen.add(url)
                self.found(url)
                if not _BINARY.search(url):
                    yield Request(url, dont_filter=True)


class FeedingSpider(SiteSpider):
    """Posts pages to an engine in batches, from a thread so that the crawl never waits. Prints each page's URL."""

    def __init__(self, engine: str, feed_url: str, start_urls: list[str]) -> None:
        super().__init__(start_urls=start_urls)
        self._engine, self._feed_url = engine, feed_url
        self._batch: list[bytes] = []
        self._posters = ThreadPoolExecutor(2)
        self._posts: list[Future[None]] = []

    def found(self, url: str) -> None:
        pass

    def read(self, response: TextResponse) -> None:
        page = {"url": response.url}
        if isinstance(response, HtmlResponse):
            root = response.selector.root
            etree.strip_elements(root, "script", "style", with_tail=False)
            page |= {"title": _TITLE(root), "headings": " ".join(map(_text, _HEADINGS(root))), "text": _text(root)}
        else:
            page["text"] = response.text
        if self._engine == "opensearch":
            self._batch.append(b'{"index":{}}\n' + msgspec.json.encode(page))
        else:
            self._batch.append(msgspec.json.encode(page | {"id": hashlib.sha1(response.url.encode()).hexdigest()}))
        print(response.url)
        if len(self._batch) == _BATCH_PAGES:
            self._flush()

    def closed(self, reason: str) -> None:
        self._flush()
        for post in self._posts:
            post.result()

    def _flush(self) -> None:
        if self._batch:
            self._posts.append(self._posters.submit(self._post, b"\n".join(self._batch) + b"\n"))
            self._batch = []

    def _post(self, lines: bytes) -> None:
        with urlopen(Post(self._feed_url, lines, {"Content-Type": "application/x-ndjson"})) as answer:
            answer.read()


class GrepSpider(Spider):
    name = "grep"

    def __init__(self, pattern: str, urls: str) -> None:
        super().__init__(start_urls=Path(urls).read_text().split())
        self._pattern = re.compile(pattern)

    def parse(self, response: Response, **_: Any) -> None:
        if response.status == 200 and isinstance(response, TextResponse) and self._pattern.search(response.text):
            print(response.url)


def _is_page(response: Response) -> bool:
    return bool(response.body) and response.headers.get("Content-Type") in (b"text/html", b"text/plain")


def _text(element: etree._Element) -> str:
    return etree.tostring(element, method="text", encoding="unicode", with_tail=False)


def main(job: str, *arguments: str) -> None:
    process = AsyncCrawlerProcess(_SETTINGS)
    if job == "links":
        process.crawl(SiteSpider, start_urls=list(arguments))
    elif job == "grep":
        process.crawl(GrepSpider, *arguments)
    else:
        process.crawl(FeedingSpider, job, arguments[0], list(arguments[1:]))
    process.start()


if __name__ == "__main__":
    main(*sys.argv[1:])
