"""Crawls as their users see them: settings, progress, and what became of each URL."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from rmi.crawl_settings import CrawlSettings as CrawlSettings
from rmi.crawl_settings import Scope as Scope
from rmi.crawl_settings import Visibility as Visibility

Health = Literal["ok", "attention", "failed"]
UrlState = Literal["indexed", "queued", "redirected", "duplicate", "skipped", "failed", "unknown"]


class ReasonCount(Struct, frozen=True):
    state: UrlState
    reason: str
    """A short code, such as `robots` or `http_404`."""
    count: int


class CrawlInfo(Struct, frozen=True):
    id: int
    url: str
    state: Literal["running", "paused", "done"]
    """`done` only once every page is searchable."""
    indexed: int
    queued: int
    skipped: int
    """URLs in scope that were not indexed on purpose."""
    failed: int
    redirected: int
    duplicates: int
    outside: int
    """Links that leave the scope. They are not counted as skipped."""
    visited: int
    """URLs that were requested in this round, whatever the answer."""
    scope: Scope
    every: float | None
    flags: list[str]
    """The settings in force as they would be typed, with no secret in them."""
    reasons: list[ReasonCount]
    """Most frequent first."""
    note: str | None
    """A sentence for the user: why nothing is indexed, what the crawl waits for, or that it met a trap or a limit."""
    visibility: Visibility = "public"
    health: Health = "ok"
    """`attention`: changes are held back, or many URLs could not be fetched. `failed`: it ended with no page.

    Unless it is `ok`, `note` gives the cause.
    """
    cause: str | None = None
    """Unless the health is `ok`, the most frequent reason code behind it, such as `http_404` or `look_alike`."""
    sample_urls: list[str] = []
    """A few of the URLs that `cause` applies to."""
    held: int = 0
    """Pages whose change is held back. They are counted in `reasons` as the state `indexed` with the reason `held`."""
    last_run: str | None = None
    """When the last round ended, in ISO 8601."""
    next_run: str | None = None
    """When the next scheduled round or retry starts, in ISO 8601."""


class Why(Struct, frozen=True):
    url: str
    state: UrlState
    reason: str
    """A sentence that a user can act on."""
    found_on: str | None = None
    crawl: int | None = None


class PageLinks(Struct, frozen=True):
    internal: list[str]
    external: list[str]


class CrawledPage(Struct, frozen=True):
    """One requested URL in a site map. A redirect's one link is its target."""

    url: str
    status: int | None
    """None when no answer came."""
    title: str
    links: PageLinks
    assets: list[str]


class PageFeed(Struct, frozen=True):
    """The next part of a crawl's pages, in the order in which they arrived."""

    pages: list[CrawledPage]
    cursor: int
    done: bool
    """The crawl has ended and no page follows these."""


class SiteMap(Struct, frozen=True):
    pages: list[CrawledPage]
    edges: list[tuple[str, str]]
    """Each link from one of the pages to another."""

    @classmethod
    def of(cls, crawled: Iterable[CrawledPage]) -> "SiteMap":
        pages = {page.url: page for page in crawled}
        edges = [(url, to) for url, page in pages.items() for to in page.links.internal if to in pages and to != url]
        return cls(list(pages.values()), edges)
