"""One crawl: what it was asked to do, and what has become of each URL that it has met."""

from collections import Counter
from typing import Literal

from msgspec import Struct

from nodes.crawling.policy.robots import Robots
from nodes.crawling.policy.scope import CrawlScope
from nodes.crawling.policy.traps import Traps
from nodes.crawling.policy.walls import Doubts
from rmi.crawls import CrawlSettings, UrlState
from rmi.visits import Access, Failed, Skipped, TaskKind


class Holding(Struct, frozen=True, array_like=True, gc=False):
    """What the cluster keeps of a URL. All the crawls that hold the URL agree on it."""

    role: Literal["page", "duplicate", "redirect", "unindexed"]
    fingerprint: int | None = None
    target: str | None = None
    """What a duplicate repeats, where a redirect leads, or what a page names as its canonical URL."""


class Entry(Struct, frozen=True, array_like=True, gc=False):
    """A URL's state in one crawl. The URLs found on one page share one entry while they wait."""

    state: UrlState
    depth: int
    found_on: str | None = None
    reason: str = ""
    detail: str = ""
    status: int | None = None
    requested: bool = False
    hops: int = 0
    """Redirects in a row that led here."""
    holding: Holding | None = None
    """Outlasts a recrawl's queueing and a passing failure, as the indexed page does."""


class Brief(Struct):
    """The part of a crawl that is stored whole."""

    id: int
    url: str
    start: str
    """The URL, or where it was found to have moved."""
    scope_base: str
    settings: CrawlSettings
    access: Access
    try_http: bool = False
    """The user typed no scheme, and https has not answered yet."""
    follows: bool = True
    """False for a crawl of picked or imported URLs alone."""
    notes: dict[str, str] = {}
    must_contain: tuple[str, ...] = ()
    round: int = 0
    paused: bool = False
    ended_at: float | None = None
    """Seconds since 1970 at which this round ran out of URLs."""
    last_change: int = 0
    """The journal entry that must be searchable for the crawl to be done."""
    way: tuple[str, ...] = ()
    """The URLs whose redirects led to `start`, in order."""

    @property
    def imported(self) -> bool:
        """Its pages were handed in, and it is named for their site."""
        return not self.follows and self.settings.scope == "host"


class Crawl:
    def __init__(self, brief: Brief) -> None:
        self.brief = brief
        self.id = brief.id
        self.alone = (self,)
        """Shared by all the URLs that only this crawl holds."""
        self.scope = CrawlScope(brief.scope_base, brief.settings)
        self.pages = 0
        """URLs that it holds as indexed pages."""
        self.entries: dict[str, Entry] = {}
        self.counts: Counter[tuple[UrlState, str]] = Counter()
        self.unsaved: list[tuple[Entry, list[str]]] = []
        self.begin_round()

    def begin_round(self) -> None:
        """Forgets what holds for one round only."""
        self.visited: dict[str, None] = {}
        """Requested URLs, in order of arrival."""
        self.arrivals: list[str] = []
        self.robots: dict[str, tuple[Robots | Failed | Skipped, float]] = {}
        """By origin, with the time at which it was read."""
        self.chores: set[tuple[str, TaskKind]] = set()
        self.sitemaps: set[str] | None = None
        """Those met so far. None until the links run out."""
        self.tries: Counter[tuple[str, TaskKind]] = Counter()
        self.traps = Traps()
        self.doubts = Doubts()
        self.trouble: str | None = None
        """The failure that is being waited out."""

    @property
    def queued(self) -> int:
        return self.counts["queued", ""]

    def rescope(self, base: str) -> None:
        self.brief.scope_base = base
        self.scope = CrawlScope(base, self.brief.settings)

    def set(self, entry: Entry, urls: list[str]) -> None:
        self.unsaved.append((entry, urls))
        self.replay(entry, urls)

    def replay(self, entry: Entry, urls: list[str]) -> None:
        entries = self.entries
        for url in urls:
            if (old := entries.get(url)) is not None:
                self._count(old, -1)
            entries[url] = entry
        self._count(entry, len(urls))
        if entry.requested:
            for url in urls:
                if url not in self.visited:
                    self.visited[url] = None
                    self.arrivals.append(url)

    def _count(self, entry: Entry, change: int) -> None:
        self.counts[entry.state, entry.reason] += change
        if entry.holding and entry.holding.role == "page":
            self.pages += change
