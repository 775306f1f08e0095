"""The `broken` site tool: checks a site's links, assets and anchors."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from nodes.crawling.fetch.fetcher import Fetcher
from nodes.crawling.fetch.response import Response
from nodes.crawling.formats.registry import HTML, XHTML, declared_format
from nodes.crawling.frontier import CrawlView, UrlEntry, follow_chain
from nodes.crawling.html.shells import is_search_page
from nodes.crawling.pipeline.processor import PageProcessor, Processed
from nodes.crawling.policy.scope import CrawlScope
from nodes.crawling.urls import host_of
from nodes.tools.driver import ANSWERED, drive, track, without_long_pauses
from nodes.tools.link_status import is_broken, is_valid_fragment
from nodes.tools.run import Run
from nodes.tools.walk import Walk
from rmi.crawl_settings import SETTINGS
from rmi.crawls import CrawlSettings
from rmi.visits import Failed, Fetched, Redirected, Skipped, Task, Visit

_NOT_REQUESTABLE = frozenset({"robots", "private_address"})


class Fault(Struct, frozen=True):
    url: str
    reason: str
    found_on: list[str]
    broken: bool = True
    """False when the link could not be checked."""


def broken(url: str, settings: CrawlSettings | None = None, *, external: bool = False) -> Run[Fault]:
    """Starts a check whose results, which come when it ends or is stopped, are its faults in order of URL.

    Pages in the scope are read, `nofollow` or not. What they refer to on the same host is requested, and with
    `external` what they refer to anywhere.
    """
    return Run(_Check(Walk(url, settings), external).work)


class _StatusChecker(PageProcessor):
    """For URLs whose own links are not checked. Only HTML is downloaded, for its anchors."""

    def body_limit(self, response: Response) -> int | None:
        declared = declared_format(response)
        may_be_html = declared in (HTML, XHTML) or not (declared or response.media_type)
        return super().body_limit(response) if may_be_html else None


class _Check:
    def __init__(self, walk: Walk, external: bool) -> None:
        self._walk, self._external = walk, external
        self._referrers: dict[str, set[str]] = defaultdict(set)
        """The pages that refer to each URL."""
        self._fragments: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        """The same for each fragment of each URL."""
        self._malformed: dict[str, set[str]] = defaultdict(set)
        self._ids: dict[str, frozenset[str]] = {}
        self._scripted: set[str] = set()
        self._absent_hosts: set[str] = set()
        self._crawls: list[CrawlView] = []

    async def work(self, run: Run[Fault]) -> None:
        try:
            site = await self._walk.execute(run, self._begin, self._read_own_page)
            note = run.note
            await self._check_uncrawled(site, run)
            run.note = note
        finally:
            if self._crawls:
                run.add(sorted(self._faults(), key=lambda fault: fault.url))

    def _begin(self, site: CrawlView, _: object) -> None:
        if not self._crawls:
            self._crawls.append(site)
            self._unexcluded = CrawlScope(site.record.start, replace(site.record.settings, scope="web", include=()))

    def _read_own_page(self, processed: Processed) -> Visit:
        visit, page = processed.visit, processed.visit.outcome
        if not isinstance(page, Fetched):
            return visit
        for target in {*page.links, *page.nofollow, *page.assets}:
            self._referrers[target].add(visit.url)
        if inspection := processed.inspection:
            self._ids[visit.url] = inspection.ids
            for target, fragment in inspection.fragments:
                self._fragments[target][fragment].add(visit.url)
            for href in inspection.malformed:
                self._malformed[href].add(visit.url)
        return replace(visit, outcome=replace(page, links=page.links + page.nofollow, nofollow=[]))

    async def _check_uncrawled(self, site: CrawlView, run: Run[Fault]) -> None:
        """Requests the assets, and the links that the crawl did not follow."""
        ends = dict.fromkeys(self._redirect_chain(url)[-1] for url in self._referrers)
        rest = [url for url in ends if self._entry(url) is None and self._is_wanted(url)]

        async def step(task: Task) -> Visit:
            as_served = replace(task.options, render="never")
            visit = self._read_ids(await processor.visit(replace(task, etag=None, modified=None, options=as_served)))
            match outcome := visit.outcome:
                case Redirected() if not self._is_wanted(outcome.target):
                    return replace(visit, outcome=Skipped(ANSWERED, "", outcome.status))
                case Failed(reason="too_large" | "too_many_links") if task.kind == "page":
                    return replace(visit, outcome=Skipped(ANSWERED, "", outcome.status))
                case Failed(reason="dns", transient=False) | Failed(refused=True):
                    self._absent_hosts.add(host_of(task.url))
            return visit

        frontier, record = self._walk.frontier, site.record
        fetching = {name: getattr(record.settings, name) for name in SETTINGS if SETTINGS[name].stage == "fetching"}
        async with Fetcher() as fetcher:
            processor = _StatusChecker(fetcher, read_text=False, inspect=True)
            # The settings for fetching apply to the user's own site. Other sites get the polite defaults.
            for own, settings in ((True, CrawlSettings(**fetching)), (False, CrawlSettings())):
                urls = {url: "" for url in rest if self._is_own(url) == own}
                label = f"{record.url}#{len(self._crawls)}"
                self._crawls.append(listed := frontier.add_urls(label, urls, settings, record.access, site=record.url))
                await drive(
                    frontier, listed, step if own else without_long_pauses(step), lambda _: track(run, self._crawls)
                )

    def _read_ids(self, processed: Processed) -> Visit:
        visit, page = processed.visit, processed.visit.outcome
        if not isinstance(page, Fetched):
            return visit
        if processed.inspection:
            self._ids[visit.url] = processed.inspection.ids
        if not self._is_own(visit.url) and any(asset.partition("?")[0].endswith("js") for asset in page.assets):
            self._scripted.add(visit.url)
        return replace(visit, outcome=Skipped(ANSWERED, "", page.status))

    def _is_own(self, url: str) -> bool:
        site = self._crawls[0]
        if host_of(url) in (host_of(site.record.url), host_of(site.record.start)):
            return True
        return site.record.settings.scope == "domain" and site.scope.refusal(url) is None

    def _is_wanted(self, url: str) -> bool:
        return (self._external or self._is_own(url)) and self._unexcluded.refusal(url) is None

    def _entry(self, url: str) -> UrlEntry | None:
        """The outcome of requesting the URL. None if it was not requested."""
        for crawl in self._crawls:
            if (entry := crawl.entries.get(url)) and (entry.requested or entry.reason in _NOT_REQUESTABLE):
                return entry
        return None

    def _redirect_chain(self, url: str) -> list[str]:
        """The URL, and each that its redirects lead to."""

        def target_of(source: str) -> str | None:
            entry = self._entry(source)
            return entry.index.target if entry and entry.index and entry.state == "redirected" else None

        return follow_chain(url, target_of)

    def _faults(self) -> Iterator[Fault]:
        for href, pages in self._malformed.items():
            yield Fault(href, "It is not a valid URL.", sorted(pages))
        referrers = dict(self._referrers)
        for url, entry in self._crawls[0].entries.items():
            if entry.state == "failed" and entry.found_on and not entry.hops:
                referrers.setdefault(url, {entry.found_on})  # A sitemap, or a page that names it as canonical.
            elif entry.reason == "javascript" and not is_search_page(url):
                found_on = sorted(self._referrers.get(url, ()))
                yield Fault(url, f"Its links could not be read. {entry.detail}", found_on, broken=False)
        for url, pages in referrers.items():
            if fault := self._link_fault(url, pages):
                yield fault
        for url, fragments in self._fragments.items():
            yield from self._anchor_faults(url, fragments)

    def _link_fault(self, url: str, pages: set[str]) -> Fault | None:
        end = self._redirect_chain(url)[-1]
        entry = self._entry(end)
        if entry is None or not (entry.state == "failed" or entry.reason in _NOT_REQUESTABLE):
            return None
        certain = entry.state == "failed" and is_broken(entry, self._is_own(end), host_of(end) in self._absent_hosts)
        return Fault(url, ("" if end == url else f"It redirects to {end}. ") + entry.detail, sorted(pages), certain)

    def _anchor_faults(self, url: str, fragments: dict[str, set[str]]) -> Iterator[Fault]:
        *redirects, end = self._redirect_chain(url)
        # A browser keeps the fragment over a redirect, but not over a refresh.
        if end not in self._ids or any((entry := self._entry(hop)) and entry.status == 200 for hop in redirects):
            return
        for fragment, pages in fragments.items():
            if not is_valid_fragment(fragment, self._ids[end]):
                reason = f"{end if redirects else 'The page'} has no anchor {fragment!r}"
                is_uncertain = end in self._scripted
                reason += ", unless its scripts make one." if is_uncertain else "."
                yield Fault(f"{url}#{fragment}", reason, sorted(pages), broken=not is_uncertain)
