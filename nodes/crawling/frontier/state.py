"""One crawl's state: its settings, and what has become of each URL that it knows.

`CrawlRecord` is stored by field name and the other records by position, so new fields go last and need defaults.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Protocol

from msgspec import Struct, field, msgpack
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from nodes.crawling.frontier.rows import Rows
from nodes.crawling.policy.logins import login_origins, login_url
from nodes.crawling.policy.robots import Robots
from nodes.crawling.policy.scope import CrawlScope, domain_of, start_moved
from nodes.crawling.policy.session import Session
from nodes.crawling.policy.traps import Traps
from nodes.crawling.urls import host_of, hostname_of
from rmi.crawls import CrawlSettings, UrlState
from rmi.visits import Access, Failed, Outcome, ParseOptions, Skipped, TaskKind


class IndexStatus(Struct, frozen=True, array_like=True, gc=False):
    """What the index has for a URL. A crawl whose entry has one *owns* the URL."""

    role: Literal["page", "duplicate", "redirect", "unindexed"]
    fingerprint: int | None = None
    target: str | None = None
    """The original of a duplicate, the target of a redirect, or the canonical URL that a page declares."""
    variant: int = 0

    @property
    def alias_of(self) -> str | None:
        return None if self.role == "page" else self.target


class PendingChange(Struct, frozen=True, array_like=True, gc=False):
    """A change to an owned URL that has not been applied. The outcome itself is in a row of its own."""

    cause: str
    since: float
    """When a round first saw this cause, in seconds since 1970."""
    target: str | None = None
    """Of a new redirect or canonical URL."""
    held: bool = False


class UrlEntry(Struct, frozen=True, array_like=True, gc=False):
    """A URL's state in one crawl. URLs found on the same page share one entry while they are queued."""

    state: UrlState
    depth: int
    found_on: str | None = None
    reason: str = ""
    detail: str = ""
    status: int | None = None
    requested: bool = False
    hops: int = 0
    """Redirects in a row that led here."""
    index: IndexStatus | None = None
    """Kept while the URL is queued again and after a failure, since the index keeps the page too."""
    transient: bool = False
    """It failed for a reason that may pass, so it will be retried."""
    stale: bool = False
    """It is left from an earlier round, and is dropped unless this round finds a link to it."""
    pending: PendingChange | None = None

    @property
    def is_page(self) -> bool:
        return self.index is not None and self.index.role == "page"

    def answered(self, state: UrlState, reason: str, detail: str, status: int | None) -> "UrlEntry":
        """The entry after a request, with the same index status."""
        return UrlEntry(state, self.depth, self.found_on, reason, detail, status, True, self.hops, self.index)


DROPPED = UrlEntry("unknown", 0)
"""Setting this entry makes the crawl forget the URL."""


class CrawlRecord(Struct, frozen=True):
    """The part of a crawl that does not grow with its URLs."""

    id: int
    url: str
    start: str
    """`url`, or where that redirects within its site."""
    scope_base: str
    settings: CrawlSettings
    access: Access
    start_redirects: tuple[str, ...] = field(default=(), name="way")
    """The redirect chain from `url` up to `start`."""
    try_http: bool = False
    """The user typed no scheme, and https has not answered yet."""
    follows: bool = True
    """False for a crawl of listed or imported URLs only."""
    notes: dict[str, str] = {}
    """By URL, text to index with the page."""
    must_contain: tuple[str, ...] = ()
    private: bool = False
    login: bool = False
    isolated: bool = False
    """It stores its own variant of each page. Crawls that are not isolated share one."""
    round: int = 0
    paused: bool = False
    ended_at: float | None = None
    """When it last ran out of URLs, in seconds since 1970. None while it has work."""
    round_ended_at: float | None = None
    """The same for the last whole round, which a retry is not."""
    retries: int = 0
    """Times that this round's transient failures have been queued again."""
    sitemap_failure: str | None = None
    """Why a sitemap of this round could not be read, if a retry may read it."""
    sitemap_problem: str | None = None
    """The same, if no retry would."""
    renders: bool = False
    """One of its pages has been run in a browser."""
    browser_problem: str = ""
    """Why a page of this round could not be."""
    start_sets_cookies: bool = False
    """Other pages may need them, so the start page is read before any other."""
    cookie_gates: tuple[str, ...] = ()
    """The `url_form` of each URL that was in a redirect loop while the crawl had cookies."""
    login_tries: int = 0
    """Sign-ins since one was last seen to work."""
    login_stopped: str | None = None
    """Why the crawl signs in no more, until its operator acts."""
    refusals: int = 0
    """Of a header login: the 401s since a page last showed that the credentials are right."""
    refused_prefix: str = ""
    """What the URLs of those begin with."""
    obeys_robots_anew: bool = False
    """--ignore-robots was turned off, so what the site's rules remove is not held back."""

    @property
    def imported(self) -> bool:
        return not self.follows and self.settings.scope == "host"

    @property
    def has_header_login(self) -> bool:
        """Its credentials go with every request, as those of HTTP Basic do."""
        return self.login and self.follows and not self.settings.login


class CrawlView(Protocol):
    """What code outside the frontier may read of a crawl."""

    @property
    def id(self) -> int: ...
    @property
    def record(self) -> CrawlRecord: ...
    @property
    def scope(self) -> CrawlScope: ...
    @property
    def entries(self) -> Mapping[str, UrlEntry]: ...
    @property
    def arrivals(self) -> Sequence[str]: ...
    @property
    def pages(self) -> int: ...
    @property
    def queued(self) -> int: ...
    @property
    def ended(self) -> bool: ...
    @property
    def waiting_for(self) -> str | None: ...
    def redirect_chain(self, url: str) -> list[str]: ...
    def destination(self, url: str) -> tuple[str, UrlEntry]: ...


def follow_chain(url: str, next_url: Callable[[str], str | None]) -> list[str]:
    """The URL and each that it leads to. The chain stops before it would repeat a URL."""
    chain = {url: None}
    while (target := next_url(url)) and target not in chain:
        chain[url := target] = None
    return list(chain)


class Crawl:
    """`update` and `set` are the only ways to change what is stored, and both mark the crawl as changed."""

    def __init__(self, record: CrawlRecord, rows: Rows) -> None:
        self.id = record.id
        self.record = record
        self.scope = CrawlScope(record.scope_base, record.settings)
        self.sole_owner = (self,)
        """One tuple for all the URLs that only this crawl owns, to save memory."""
        self.entries: dict[str, UrlEntry] = {}
        self.unsaved: list[tuple[UrlEntry, list[str]]] = []
        self.listed_hosts: set[str] = set()
        """For a site tool's crawl that follows no link, the hosts of the URLs that it was given."""
        self._rows = rows
        # Derived from the entries. The dicts are ordered sets.
        self.pages = 0
        self.counts: Counter[tuple[UrlState, str]] = Counter()
        self.stale: dict[str, None] = {}
        self.undecided: dict[str, None] = {}
        """URLs whose pending change has not been reviewed yet."""
        self.held: dict[str, None] = {}
        """Pages whose pending change a review has held back."""
        self.failures: dict[str, None] = {}
        """Failed URLs that will be retried, that wait for a login, or whose page stays as it was last read."""
        self.retryable: dict[str, None] = {}
        """Those of them that failed for a reason that may pass."""
        self.reset_round()

    def reset_round(self) -> None:
        """Clears what is valid for one round only. None of it is stored."""
        self.arrivals: list[str] = []
        """The URLs requested in this round, in the order of their answers."""
        self._arrived: set[str] = set()
        self.robots: dict[str, tuple[Robots | Failed | Skipped, float]] = {}
        """By origin, with the time at which it was read."""
        self.probe_urls: dict[str, str] = {}
        """By origin, the page that last answered well."""
        self.previews: dict[str, Outcome | None] = {}
        """Targets of redirects that are fetched only to be looked at. None while one is queued."""
        self.site_files: set[tuple[str, TaskKind]] = set()
        """The robots.txt and sitemap files that are queued or leased."""
        self.sitemaps: set[str] | None = None
        """Those seen so far. None until the links have run out."""
        self.tries: Counter[tuple[str, TaskKind]] = Counter()
        self.traps = Traps()
        self.session = Session()
        self.waiting_for: str | None = None
        """A sentence on the failure that is being retried."""

    @property
    def queued(self) -> int:
        return self.counts["queued", ""]

    @property
    def ended(self) -> bool:
        return self.record.ended_at is not None

    @property
    def group(self) -> int:
        """Crawls of the same group share their pages."""
        return self.id if self.record.isolated else 0

    @property
    def site_url(self) -> str:
        """The URL that the user gave. A crawl that follows no link has only a label there, and its site as `start`."""
        return self.record.url if self.record.follows else self.record.start

    @property
    def login_url(self) -> str:
        """The URL of the crawl's sign-in tasks: the page with the form, or else the root of its site."""
        typed = self.record.settings.login
        return login_url(self.site_url, typed) if typed else f"{self.record.access.origin}/"

    @property
    def login_origins(self) -> tuple[str, ...]:
        """Empty without a form login."""
        return login_origins(self.site_url, self.login_url) if self.record.settings.login else ()

    @property
    def account(self) -> tuple[str, frozenset[str]]:
        """Equal for crawls that send the same fields to the same login page, or the same headers to the same site."""
        return self.login_url, frozenset(self.record.settings.login_fields or self.record.settings.headers)

    def ignores_robots(self, url: str) -> bool:
        """--ignore-robots holds only for the crawl's own site, wherever its scope leads."""
        record = self.record
        if not record.settings.ignore_robots:
            return False
        if not record.follows:
            return host_of(url).removeprefix("www.") in self.listed_hosts
        if record.settings.scope == "domain":
            return domain_of(hostname_of(url)) == domain_of(hostname_of(record.start))
        return start_moved(record.url, url) or start_moved(record.start, url)

    def parse_options(self, url: str) -> ParseOptions:
        record, settings = self.record, self.record.settings
        note = record.notes.get(url, "")
        return ParseOptions(
            settings.content,
            settings.drop,
            settings.fields,
            note,
            record.must_contain,
            settings.render,
            self.ignores_robots(url),
        )

    def options_hash(self, url: str) -> int:
        return xxh3_64_intdigest(msgpack.encode(self.parse_options(url)))

    def redirect_chain(self, url: str) -> list[str]:
        """The URL, and each URL of this crawl that its redirects lead to."""

        def target_of(source: str) -> str | None:
            entry = self.entries[source]
            target = entry.index.target if entry.state == "redirected" and entry.index else None
            return target if target in self.entries else None

        return follow_chain(url, target_of)

    def destination(self, url: str) -> tuple[str, UrlEntry]:
        end = self.redirect_chain(url)[-1]
        return end, self.entries[end]

    def forget_arrival(self, url: str) -> None:
        """Lets the URL's next answer join `arrivals` too, for readers that have taken its first."""
        self._arrived.discard(url)

    def pending_key(self, url: str) -> str:
        return f"pending:{self.id}:{url}"

    def mark_changed(self) -> None:
        self._rows.changed_crawls.add(self.id)

    def update(self, **fields: Any) -> None:
        self.record = replace(self.record, **fields)
        if "scope_base" in fields or "settings" in fields:
            self.scope = CrawlScope(self.record.scope_base, self.record.settings)
        self.mark_changed()

    def set(self, entry: UrlEntry, *urls: str) -> None:
        for url in urls:
            if not entry.pending and (old := self.entries.get(url)) and old.pending:
                del self._rows[self.pending_key(url)]
        self.unsaved.append((entry, list(urls)))
        self.replay(entry, urls)
        self.mark_changed()

    def replay(self, entry: UrlEntry, urls: Sequence[str]) -> None:
        """Applies a change that is already stored."""
        entries, sets = self.entries, self._sets_for(entry)
        for url in urls:
            if (old := entries.get(url)) is not None:
                self._count(old, -1)
                for urls_in_state in self._sets_for(old):
                    del urls_in_state[url]
            if entry.state == "unknown":
                entries.pop(url, None)
                continue
            entries[url] = entry
            for urls_in_state in sets:
                urls_in_state[url] = None
            if entry.requested and url not in self._arrived:
                self._arrived.add(url)
                self.arrivals.append(url)
        if entry.state != "unknown":
            self._count(entry, len(urls))

    def _sets_for(self, entry: UrlEntry) -> list[dict[str, None]]:
        sets = [self.stale] if entry.stale else []
        if entry.pending:
            if entry.reason == "pending":
                sets.append(self.undecided)
            if entry.pending.held and entry.is_page:
                sets.append(self.held)
        elif entry.state == "failed" and (entry.transient or entry.is_page or entry.reason == "login"):
            sets += [self.failures, self.retryable] if entry.transient else [self.failures]
        return sets

    def _count(self, entry: UrlEntry, change: int) -> None:
        self.counts[entry.state, entry.reason] += change
        if entry.is_page:
            self.pages += change
