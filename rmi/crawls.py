"""Crawls as their users see them: settings, progress, and what became of each URL."""

from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from rmi.crawl_settings import CrawlSettings as CrawlSettings
from rmi.crawl_settings import Scope as Scope
from rmi.crawl_settings import Visibility as Visibility

Health = Literal["ok", "attention", "failed"]
UrlState = Literal["indexed", "queued", "redirected", "duplicate", "skipped", "failed", "unknown"]

_REASON_LABELS = {"scope": "outside the scope", "held": "held back", "pending": "under review"}


def outcome_label(state: UrlState, reason: str) -> str:
    """A few words for what became of a URL, such as `indexed`, `skipped: noindex` or `failed: HTTP 404`."""
    if state.startswith(reason):
        return state
    return _REASON_LABELS.get(reason) or f"{state}: {reason.replace('_', ' ').replace('http ', 'HTTP ')}"


class ReasonCount(Struct, frozen=True):
    state: UrlState
    reason: str
    """A short code, such as `robots` or `http_404`."""
    count: int


class CrawlInfo(Struct, frozen=True):
    id: int
    url: str
    state: Literal["running", "paused", "done"]
    """Of the current round: `done` only once every page is searchable. People are shown `shown_state`."""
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
    paused: bool = False
    """It waits for `resume`. A scheduled crawl that is paused between two rounds has this, and the state `done`."""
    editable: bool = True
    """False for a crawl of imported pages or Hacker News stories, which has no settings."""
    changes: list[str] = []
    """Only in the answer to `enqueue` or `edit`: a sentence for each setting of an existing crawl that changed."""

    @property
    def shown_state(self) -> Literal["running", "paused", "done", "attention", "failed"]:
        """The one word to show. A crawl whose round has ended is `done` only if it is healthy and not paused."""
        if self.state == "done" and self.health != "ok":
            return self.health
        return "paused" if self.paused else self.state

    @property
    def can_pause(self) -> bool:
        """It is running, or waits for a scheduled round or a retry."""
        return not self.paused and (self.state == "running" or self.next_run is not None)

    @property
    def counts(self) -> dict[UrlState, int]:
        """The URLs in scope, by what became of them. A page that is being checked again also counts as indexed."""
        return {
            "indexed": self.indexed,
            "queued": self.queued,
            "skipped": self.skipped,
            "failed": self.failed,
            "redirected": self.redirected,
            "duplicate": self.duplicates,
        }


class Why(Struct, frozen=True):
    url: str
    state: UrlState
    reason: str
    """A sentence that a user can act on."""
    found_on: str | None = None
    """The page or sitemap that links to it. `reason` does not repeat it."""
    crawl: int | None = None


class PageLinks(Struct, frozen=True):
    internal: list[str]
    external: list[str]


class CrawledPage(Struct, frozen=True, omit_defaults=True):
    """One requested URL in a site map. A redirect's one link is its target."""

    url: str
    status: int | None
    """None when no answer came."""
    title: str
    links: PageLinks
    assets: list[str]
    state: UrlState = "unknown"
    """What the crawl made of it. The site tools index nothing, and leave this out."""
    reason: str = ""
    """As in `ReasonCount`. `outcome_label` words the two."""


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
        return cls(list(pages.values()), list(edges_between(pages)))


def edges_between(pages: dict[str, CrawledPage]) -> Iterator[tuple[str, str]]:
    """Each link from one of the pages, which are given by URL, to another."""
    return ((url, to) for url, page in pages.items() for to in page.links.internal if to in pages and to != url)
